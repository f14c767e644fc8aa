"""A second ranking, by how near an entry's meaning is to the query's. It finds what shares no word with it."""

import sqlite3
from collections.abc import Sequence

from toolrosella import rules
from toolrosella.search.entries import Entry
from toolrosella.search.model import DIMENSIONS, Embedder

VECTORS = "CREATE TABLE vectors (toolkit TEXT, is_guide INTEGER, ids BLOB, leads BLOB, rows BLOB)"
_TUNED: dict[str, float] = rules.values("search", "meaning")
_SCALE = 127 / 0.5  # a vector is kept as bytes; none of its numbers comes near a half


class Meanings:
    def __init__(self, database: sqlite3.Connection, embedder: Embedder) -> None:
        self._db, self._embedder = database, embedder

    def add(self, toolkit: str, about: str, entries: Sequence[tuple[int, Entry]], is_guide: bool) -> None:
        """Each vector leans towards what its toolkit is about, which a docstring takes for granted."""
        import numpy

        told = sorted((pair for pair in entries if pair[1].gist), key=lambda pair: -pair[1].prominence)
        told = told[: int(_TUNED["most_entries"])]
        rows = self._embedder.vectors([entry.gist for _, entry in told])
        rows += _TUNED["toolkit"] * self._embedder.vectors([about or toolkit])
        leads = numpy.array([_TUNED["prominence"] * entry.prominence for _, entry in told], "<f4")
        ids, packed = numpy.array([key for key, _ in told], "<i8"), (rows * _SCALE).round().clip(-127, 127)
        values = (toolkit, is_guide, ids.tobytes(), leads.tobytes(), packed.astype("int8").tobytes())
        self._db.execute("INSERT INTO vectors VALUES (?, ?, ?, ?, ?)", values)

    def remove(self, toolkit: str) -> None:
        self._db.execute("DELETE FROM vectors WHERE toolkit = ?", (toolkit,))

    def fused(self, query: str, by_words: dict[int, float], toolkit: str | None, is_guide: bool) -> dict[int, float]:
        """The scores of those that the words found, and of the nearest others."""
        nearness = self._nearness(query, toolkit, is_guide)
        nearest = sorted(nearness, key=lambda key: -nearness[key])[: int(_TUNED["candidates"])]
        unknown, best = nearness[nearest[-1]] if nearest else 0.0, max(by_words.values(), default=0) or 1
        scores = {key: nearness[key] for key in nearest if nearness[key] >= _TUNED["least"]}
        return scores | {key: nearness.get(key, unknown) + _TUNED["words"] * by_words[key] / best for key in by_words}

    def _nearness(self, query: str, toolkit: str | None, is_guide: bool) -> dict[int, float]:
        import numpy

        asked, found = self._embedder.vectors([query])[0] / _SCALE, dict[int, float]()
        select = "SELECT ids, leads, rows FROM vectors WHERE is_guide = ?1 AND (?2 IS NULL OR toolkit = ?2)"
        for ids, leads, rows in self._db.execute(select, (is_guide, toolkit)):
            near = numpy.frombuffer(rows, "int8").reshape(-1, DIMENSIONS) @ asked + numpy.frombuffer(leads, "<f4")
            found.update(zip(numpy.frombuffer(ids, "<i8").tolist(), near.tolist(), strict=True))
        return found
