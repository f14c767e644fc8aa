"""Tools and guides in SQLite. FTS5 proposes candidates, and `ranking` orders them."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec

from toolrosella.guides import GuideSection
from toolrosella.search.acronyms import acronyms_in, spelled_out
from toolrosella.search.entries import Entry, guide_entries, tool_entries
from toolrosella.search.meaning import VECTORS, Meanings
from toolrosella.search.model import Embedder
from toolrosella.search.ranking import FIELDS, Hit, IndexedTool, fitting, rank
from toolrosella.search.statistics import MOST_TOOLKITS, Statistics, Term
from toolrosella.search.words import MAX_QUERY_CHARACTERS, keywords, terms
from toolrosella.toolkit.model import Tool

CANDIDATES = 150
MAX_TERMS = 40
# Scoring costs a few microseconds a matching row, so only the rarest terms that fit this many rows propose candidates.
ROW_BUDGET = 4000

_COLUMNS = ", ".join(FIELDS)
SCHEMA = (
    "CREATE TABLE toolkits (name TEXT PRIMARY KEY, stamp TEXT, size INTEGER) WITHOUT ROWID",
    "CREATE TABLE entries"
    " (id INTEGER PRIMARY KEY, toolkit TEXT, name TEXT, target TEXT, status TEXT, description TEXT)",
    "CREATE TABLE priors (id INTEGER PRIMARY KEY, prior REAL, toolkit TEXT, is_guide INTEGER)",
    "CREATE TABLE spellings (spelling TEXT, id INTEGER, PRIMARY KEY (spelling, id)) WITHOUT ROWID",
    "CREATE TABLE counts (term TEXT, toolkit TEXT, tools INTEGER, PRIMARY KEY (term, toolkit)) WITHOUT ROWID",
    f"CREATE VIRTUAL TABLE texts USING fts5({_COLUMNS}, tokenize=ascii)",
)


class Matches(NamedTuple):
    hits: list[Hit]  # best first
    fits: bool  # the best is about what was asked, and does not merely share some of its words
    unknown: list[str]  # the query's words that nothing searched has


class SearchTable:
    """The caller owns the connection and its transactions."""

    def __init__(self, database: sqlite3.Connection, embedder: Embedder | None = None) -> None:
        self._db = database
        self._meanings = Meanings(database, embedder) if embedder else None

    def create(self) -> None:
        for statement in (*SCHEMA, VECTORS):
            self._db.execute(statement)

    def stamps(self) -> dict[str, str]:
        return dict(self._db.execute("SELECT name, stamp FROM toolkits"))

    def add(self, toolkit: str, stamp: str, tools: Sequence[Tool], guides: Sequence[GuideSection], about: str) -> None:
        counts: Counter[str] = Counter()
        size = self._add_entries(toolkit, about, tool_entries(tools, guides, about), False, counts)
        size += self._add_entries(toolkit, about, guide_entries(guides), True, counts)
        self._insert("counts", [(term, toolkit, count) for term, count in counts.items()])
        self._insert("toolkits", [(toolkit, stamp, size)])

    def remove(self, toolkit: str) -> None:
        own = "(SELECT id FROM priors WHERE toolkit = ?)"
        self._db.execute(f"DELETE FROM texts WHERE rowid IN {own}", (toolkit,))
        for table in ("spellings", "entries", "priors"):
            self._db.execute(f"DELETE FROM {table} WHERE id IN {own}", (toolkit,))
        self._db.execute("DELETE FROM counts WHERE toolkit = ?", (toolkit,))
        self._db.execute("DELETE FROM toolkits WHERE name = ?", (toolkit,))
        if self._meanings:
            self._meanings.remove(toolkit)

    def search(self, query: str, limit: int, toolkit: str | None = None, *, guides: bool = False) -> Matches:
        """Tools, or sections of guides. A query that is a tool's name or path finds that tool before any other."""
        query = query[:MAX_QUERY_CHARACTERS].encode(errors="replace").decode()
        named = set() if guides else self._named(query.strip().casefold(), toolkit)
        query = self._with_acronyms_spelled(query, toolkit)
        asked = terms(query)
        sizes = dict(self._db.execute("SELECT name, size FROM toolkits"))
        statistics = Statistics(sizes, {text: self._term(text) for text in set(asked)})
        rarest = sorted(statistics.holders, key=lambda term: (-statistics.weights[term], term))[:MAX_TERMS]
        proposed = self._propose(rarest, statistics, max(CANDIDATES, limit), toolkit, guides) if rarest else []
        keys = sorted({*named, *proposed})
        entries = self._entries(keys, named)
        hits = rank(entries, asked, statistics)
        hits, fits = (hits, True) if named else fitting(hits, statistics, is_chosen=toolkit is not None)
        if self._meanings and asked and not named:
            key_of = {entry.hit.tool: key for key, entry in zip(keys, entries, strict=True)}
            scores = self._meanings.fused(query, {key_of[hit.tool]: hit.score for hit in hits}, toolkit, guides)
            hits = self._best(scores, limit)
        unknown = [word for word in keywords(query) if statistics.holders.keys().isdisjoint(terms(word))]
        return Matches(hits[: max(limit, 0)], fits, list(dict.fromkeys(unknown)))

    def named(self, spelling: str) -> list[Hit]:
        keys = self._named(spelling[:MAX_QUERY_CHARACTERS].encode(errors="replace").decode().casefold(), None)
        return [entry.hit for entry in self._entries(sorted(keys), keys)]

    def sections(self, toolkit: str, file: str | None = None) -> list[GuideSection]:
        """Those of a toolkit's guides, or of one, in their order."""
        rows = self._db.execute(
            "SELECT description FROM entries JOIN priors USING (id)"
            " WHERE id BETWEEN ?1 AND ?2 AND is_guide AND (?3 IS NULL OR target = ?3) ORDER BY id",
            (*self._rows_of(toolkit), file and file.encode(errors="replace").decode()),
        )
        return [msgspec.json.decode(whole, type=GuideSection) for (whole,) in rows]

    def _best(self, scores: dict[int, float], limit: int) -> list[Hit]:
        keys = sorted(scores, key=lambda key: -scores[key])[: max(limit, 0)]
        pairs = zip(keys, self._entries(keys, set()), strict=True)
        return [msgspec.structs.replace(entry.hit, score=round(scores[key], 4)) for key, entry in pairs]

    def _add_entries(
        self, toolkit: str, about: str, entries: Iterable[Entry], is_guide: bool, counts: Counter[str]
    ) -> int:
        last = self._db.execute("SELECT coalesce(max(id), 0) FROM entries").fetchone()[0]
        numbered = list(enumerate(entries, last + 1))
        if self._meanings:
            self._meanings.add(toolkit, about, numbered, is_guide)
        for key, entry in numbered:
            counts.update(set().union(*entry.fields))
            self._insert("entries", [(key, toolkit, entry.name, entry.target, entry.status, entry.description)])
            self._insert("priors", [(key, entry.prior, toolkit, is_guide)])
            self._insert("spellings", [(spelling, key) for spelling in entry.spellings])
            marks = ", ?" * len(FIELDS)
            self._db.execute(
                f"INSERT INTO texts (rowid, {_COLUMNS}) VALUES (?{marks})", (key, *map(" ".join, entry.fields))
            )
        return len(numbered)

    def _with_acronyms_spelled(self, query: str, toolkit: str | None) -> str:
        for acronym in acronyms_in(query):
            is_known = any(self._term(term).tools for term in terms(acronym))
            if is_known and acronym.upper() not in query:
                continue
            rows = self._db.execute(
                "SELECT description FROM texts JOIN entries ON id = texts.rowid JOIN priors USING (id)"
                " WHERE texts MATCH ? AND texts.rowid BETWEEN ? AND ? AND NOT is_guide LIMIT ?",
                (f'summary: ("{acronym[:2]}"* OR "{acronym[1:3]}"*)', *self._rows_of(toolkit), ROW_BUDGET),
            )
            if phrase := spelled_out(acronym, (title for (title,) in rows)):
                others = " ".join(word for word in keywords(query) if word.lower() != acronym)
                query = f"{query if is_known else others} {phrase}"
        return query

    def _term(self, text: str) -> Term:
        tools, toolkits = self._db.execute(
            "SELECT total(tools), count(*) FROM counts WHERE term = ?", (text,)
        ).fetchone()
        if toolkits > MOST_TOOLKITS:
            return Term(int(tools), toolkits)
        by_toolkit = self._db.execute("SELECT toolkit, tools FROM counts WHERE term = ?", (text,))
        return Term(int(tools), toolkits, dict(by_toolkit))

    def _named(self, spelling: str, toolkit: str | None) -> set[int]:
        rows = self._db.execute(
            "SELECT id FROM spellings JOIN priors USING (id) WHERE spelling = ?1 AND (?2 IS NULL OR toolkit = ?2)"
            " ORDER BY prior DESC LIMIT ?3",
            (spelling, toolkit, CANDIDATES),
        )
        return {key for (key,) in rows}

    def _propose(
        self, rarest: list[str], statistics: Statistics, limit: int, toolkit: str | None, guides: bool
    ) -> list[int]:
        weights = ", ".join(str(field.weight) for field in FIELDS.values())
        rows = self._db.execute(
            "SELECT id FROM texts JOIN priors ON id = texts.rowid WHERE texts MATCH ? AND texts.rowid BETWEEN ? AND ?"
            f" AND is_guide = ? ORDER BY bm25(texts, {weights}) * prior LIMIT ?",
            (_expression(rarest, statistics.holders), *self._rows_of(toolkit), guides, limit),
        )
        return [key for (key,) in rows]

    def _rows_of(self, toolkit: str | None) -> tuple[int, int]:
        """A toolkit is added in one go, so its rows are a range."""
        if toolkit is None:
            return 0, 1 << 62
        first, last = self._db.execute("SELECT min(id), max(id) FROM priors WHERE toolkit = ?", (toolkit,)).fetchone()
        return first or 0, last or 0

    def _entries(self, keys: list[int], named: set[int]) -> list[IndexedTool]:
        columns = ", ".join(f"texts.{name}" for name in FIELDS)
        select = (
            f"SELECT entries.toolkit, entries.name, target, status, description, prior, {columns}"
            " FROM entries JOIN priors USING (id) JOIN texts ON texts.rowid = id WHERE id = ?"
        )
        rows = ((key, self._db.execute(select, (key,)).fetchone()) for key in keys)
        return [IndexedTool(Hit(*row[:5]), row[5], key in named, row[6:]) for key, row in rows]

    def _insert(self, table: str, rows: Sequence[tuple[object, ...]]) -> None:
        if rows:
            self._db.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)


def _expression(rarest: list[str], holders: dict[str, int]) -> str:
    """Rare terms count wherever they stand; those past the budget only in a tool's name, where they are rarer."""
    clauses, rows = [], 0
    for term in rarest:
        rows += holders[term]
        if rows <= ROW_BUDGET:
            clauses.append(f'"{term}"')
        elif rows <= 8 * ROW_BUDGET or not clauses:
            clauses.append(f'name: "{term}"')
    return " OR ".join(clauses)
