"""Tools in SQLite. FTS5 proposes candidates, and `ranking` orders them."""

import sqlite3
from collections import Counter
from collections.abc import Sequence

from toolrosella.search.ranking import FIELDS, Hit, IndexedTool, fields_of, priors, rank
from toolrosella.search.statistics import MOST_TOOLKITS, Statistics, Term
from toolrosella.search.words import MAX_QUERY_CHARACTERS, terms
from toolrosella.toolkit.model import Tool

CANDIDATES = 150
MAX_TERMS = 40
# Scoring costs a few microseconds a matching row, so only the rarest terms that fit this many rows propose candidates.
ROW_BUDGET = 4000

_COLUMNS = ", ".join(FIELDS)
SCHEMA = (
    "CREATE TABLE toolkits (name TEXT PRIMARY KEY, stamp TEXT, size INTEGER) WITHOUT ROWID",
    "CREATE TABLE tools (id INTEGER PRIMARY KEY, toolkit TEXT, name TEXT, target TEXT, status TEXT, description TEXT)",
    "CREATE TABLE priors (id INTEGER PRIMARY KEY, prior REAL, toolkit TEXT)",
    "CREATE TABLE spellings (spelling TEXT, id INTEGER, PRIMARY KEY (spelling, id)) WITHOUT ROWID",
    "CREATE TABLE counts (term TEXT, toolkit TEXT, tools INTEGER, PRIMARY KEY (term, toolkit)) WITHOUT ROWID",
    f"CREATE VIRTUAL TABLE texts USING fts5({_COLUMNS}, tokenize=ascii)",
)


class ToolTable:
    """The caller owns the connection and its transactions."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._db = database

    def create(self) -> None:
        for statement in SCHEMA:
            self._db.execute(statement)

    def stamps(self) -> dict[str, str]:
        return dict(self._db.execute("SELECT name, stamp FROM toolkits"))

    def add(self, toolkit: str, stamp: str, tools: Sequence[Tool]) -> None:
        served = [tool for tool in tools if tool.status != "failed"]
        first = self._db.execute("SELECT coalesce(max(id), 0) + 1 FROM tools").fetchone()[0]
        counts: Counter[str] = Counter()
        for key, (tool, prior) in enumerate(zip(served, priors(served), strict=True), first):
            fields = fields_of(tool)
            counts.update(set().union(*fields))
            self._insert("tools", [(key, toolkit, tool.name, tool.target, tool.status, tool.description)])
            self._insert("priors", [(key, prior, toolkit)])
            self._insert("spellings", [(spelling, key) for spelling in _spellings(tool)])
            self._db.execute(
                f"INSERT INTO texts (rowid, {_COLUMNS}) VALUES (?{', ?' * len(FIELDS)})", (key, *map(" ".join, fields))
            )
        self._insert("counts", [(term, toolkit, count) for term, count in counts.items()])
        self._insert("toolkits", [(toolkit, stamp, len(served))])

    def remove(self, toolkit: str) -> None:
        own = "(SELECT id FROM priors WHERE toolkit = ?)"
        self._db.execute(f"DELETE FROM texts WHERE rowid IN {own}", (toolkit,))
        for table in ("spellings", "tools", "priors"):
            self._db.execute(f"DELETE FROM {table} WHERE id IN {own}", (toolkit,))
        self._db.execute("DELETE FROM counts WHERE toolkit = ?", (toolkit,))
        self._db.execute("DELETE FROM toolkits WHERE name = ?", (toolkit,))

    def search(self, query: str, limit: int, toolkit: str | None = None) -> list[Hit]:
        """The best tools first. A query that is a tool's name or path finds that tool before any other."""
        query = query[:MAX_QUERY_CHARACTERS].encode(errors="replace").decode()
        asked = terms(query)
        statistics = self._statistics(set(asked))
        rarest = sorted(statistics.holders, key=lambda term: (-statistics.weights[term], term))[:MAX_TERMS]
        named = self._named(query.strip().casefold(), toolkit)
        proposed = self._propose(rarest, statistics, max(CANDIDATES, limit), toolkit) if rarest else []
        return rank(self._entries({*named, *proposed}, named), asked, statistics)[: max(limit, 0)]

    def named(self, spelling: str) -> list[Hit]:
        keys = self._named(spelling[:MAX_QUERY_CHARACTERS].encode(errors="replace").decode().casefold(), None)
        return [entry.hit for entry in self._entries(keys, keys)]

    def _statistics(self, asked: set[str]) -> Statistics:
        sizes = dict(self._db.execute("SELECT name, size FROM toolkits"))
        return Statistics(sizes, {text: self._term(text) for text in asked})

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

    def _propose(self, rarest: list[str], statistics: Statistics, limit: int, toolkit: str | None) -> list[int]:
        weights = ", ".join(str(field.weight) for field in FIELDS.values())
        first, last = self._rows_of(toolkit)
        rows = self._db.execute(
            "SELECT id FROM texts JOIN priors ON id = texts.rowid WHERE texts MATCH ? AND texts.rowid BETWEEN ? AND ?"
            f" ORDER BY bm25(texts, {weights}) * prior LIMIT ?",
            (_expression(rarest, statistics.holders), first, last, limit),
        )
        return [key for (key,) in rows]

    def _rows_of(self, toolkit: str | None) -> tuple[int, int]:
        """A toolkit is added in one go, so its rows are a range."""
        if toolkit is None:
            return 0, 1 << 62
        first, last = self._db.execute("SELECT min(id), max(id) FROM priors WHERE toolkit = ?", (toolkit,)).fetchone()
        return first or 0, last or 0

    def _entries(self, keys: set[int], named: set[int]) -> list[IndexedTool]:
        columns = ", ".join(f"texts.{name}" for name in FIELDS)
        select = (
            f"SELECT tools.toolkit, tools.name, target, status, description, prior, {columns}"
            " FROM tools JOIN priors USING (id) JOIN texts ON texts.rowid = id WHERE id = ?"
        )
        rows = ((key, self._db.execute(select, (key,)).fetchone()) for key in sorted(keys))
        return [IndexedTool(Hit(*row[:5]), row[5], key in named, row[6:]) for key, row in rows]

    def _insert(self, table: str, rows: Sequence[tuple[object, ...]]) -> None:
        if rows:
            self._db.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)


def _spellings(tool: Tool) -> set[str]:
    return {spelling.casefold() for spelling in (tool.name, tool.target, *tool.aliases)}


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
