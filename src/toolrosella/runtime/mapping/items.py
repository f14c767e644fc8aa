"""The items of a map: the rows of a table, the files that a pattern matches, or the points of a grid."""

import glob
import itertools
import math
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from toolrosella.runtime.calls import CallError
from toolrosella.runtime.paths import Paths, distinct, matches_of, not_granted
from toolrosella.runtime.staging.relative import fits
from toolrosella.runtime.workfolder import PRIVATE
from toolrosella.tables import TableService
from toolrosella.tables.records import read_records
from toolrosella.toolkit.model import Json, JsonObject

MAX_ITEMS = 1_000_000
FORMS = '{"rows": TABLE}, {"files": GLOB} or {"grid": {NAME: [...]}}'


@dataclass
class Items:
    count: int
    names: list[str]  # of their fields
    each: Callable[[], Iterator[JsonObject]]
    summary: JsonObject | None = None  # of the table file that was read

    def __post_init__(self) -> None:
        if self.count > MAX_ITEMS:
            raise _too_many()
        if not self.count:
            raise CallError("InvalidArguments", "map: `over` has no items.")


def of_grid(grid: Json) -> Items:
    """The last name changes fastest."""
    if not (isinstance(grid, dict) and grid and all(isinstance(values, list) for values in grid.values())):
        raise CallError("InvalidArguments", 'map: a grid gives a list for each name, as in {"x": [1, 2], "y": [3]}.')

    def each() -> Iterator[JsonObject]:
        return (dict(zip(grid, point, strict=True)) for point in itertools.product(*grid.values()))

    return Items(math.prod(map(len, grid.values())), list(grid), each)


def of_json(table: Json) -> Items:
    """Records, or a list for each column."""
    if isinstance(table, dict) and table and all(isinstance(column, list) for column in table.values()):
        if len(set(map(len, table.values()))) > 1:
            raise CallError("InvalidArguments", "map: the columns of `rows` differ in length.")
        table = [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]
    if not (isinstance(table, list) and all(isinstance(row, dict) for row in table)):
        cause = "map: `rows` is a table file, a table's handle or a list of records."
        raise CallError("InvalidArguments", f'{cause} For a list of values, give {{"grid": {{NAME: [...]}}}}.')
    names = list(dict.fromkeys(name for row in table for name in row))
    return Items(len(table), names, lambda: ({name: row.get(name) for name in names} for row in table))


def of_table_file(path: str, options: JsonObject, paths: Paths, tables: TableService, scratch: Path) -> Items:
    """Row labels are fields like the others."""
    summary, names, each = read_records(tables, Path(path), options, paths.readable, scratch)
    return Items(summary["rows"], names, each, summary)


def of_files(pattern: Json, paths: Paths) -> Items:
    if not isinstance(pattern, str) or not pattern or "\0" in pattern:
        raise CallError("InvalidArguments", 'map: `files` is a pattern, such as "runs/*.csv".')
    is_relative = not os.path.normpath(pattern).startswith(("/", "..", "~"))
    found = _relative(os.path.normpath(pattern), paths) if is_relative else _absolute(paths.absolute(pattern), paths)
    if not found:
        raise CallError("FileNotFoundError", f"map: no file that tools may read matches {pattern}. Check the pattern.")
    found.sort(key=_by_numbers)
    return Items(len(found), ["path"], lambda: ({"path": name} for name in found))


def _relative(pattern: str, paths: Paths) -> list[str]:
    found = {base: names for base in paths.users if (names := _matches(base, pattern))}
    if len(bases := distinct(found)) > 1:
        cause = f"{pattern} matches files in {bases[0]} and in {bases[1]}."
        raise CallError("AmbiguousName", f"{cause} Give the absolute pattern of the ones you mean.")
    if bases and not paths.may_read(first := f"{bases[0]}/{found[bases[0]][0]}"):
        raise CallError("PermissionError", not_granted(first))
    results = [name for name in paths.work.latest if fits(name, pattern)]
    earlier = [name for base in paths.work.earlier for name in _matches(base, pattern)]
    return list({*results, *earlier, *(found[bases[0]] if bases else ())})


def _absolute(pattern: str, paths: Paths) -> list[str]:
    folder = os.path.dirname(re.split(r"[*?\[]", pattern)[0]) if glob.has_magic(pattern) else pattern
    if not paths.may_read(folder):
        raise CallError("PermissionError", not_granted(folder))
    return [f"/{name}" for name in _matches("/", pattern[1:])]


def _matches(base: str, pattern: str) -> list[str]:
    if (names := matches_of(base, pattern, MAX_ITEMS)) is None:
        raise _too_many()
    return [name for name in names if not name.startswith(PRIVATE)]


def _by_numbers(name: str) -> list[int | str]:
    """So that run-2 comes before run-10."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"([0-9]+)", name))]


def _too_many() -> CallError:
    return CallError("LimitExceeded", f"map takes at most {MAX_ITEMS:,} items. Split them over several calls.")
