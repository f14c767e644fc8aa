"""A list of sources: plain lines, or a table with a `source` column."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from toolrosella.errors import UsageError
from toolrosella.text import read_users_file
from toolrosella.toolkit.batches import Row

MAX_LIST_BYTES = 16 << 20
_SOURCE_COLUMNS = ("source", "url", "repository", "repo")
_FORM = "Give one source a line, or a table (tabs, commas or semicolons) with a column named source."
_HEADER_LINES = 10  # a title may stand above the header
_REMOTE = re.compile(r"(?:https?|ssh|git|file)://(?:[^/@]*@)?[^@]+|\w+@[^@]+:[^@]+|[\w-]+/[\w.-]+")
_ARCHIVE = re.compile(r"\.(zip|whl|tgz|tar(\.\w+)?)$")


def read_list(path: Path) -> list[Row]:
    lines = _read(path).split("\n")
    records = _table(lines, path)
    if records is None:
        if table := next((line for line in lines if re.fullmatch(r"[\w ]+([\t,;][\w ]+)+", line.strip())), None):
            raise UsageError(f"{path} has no column named source: {table[:100]!r}.", _FORM)
        records = [{"source": re.sub(r"(^|\s)#.*", "", line).strip().strip('"')} for line in lines]
    rows = [_row(record, path.parent) for record in records if record["source"][:1] not in ("", "#", "`")]
    if not rows:
        raise UsageError(f"{path} lists no source.", _FORM)
    return list({(row.source, row.name): row for row in rows}.values())


def _read(path: Path) -> str:
    text = read_users_file(path, MAX_LIST_BYTES, if_unreadable=_FORM, if_too_large="Split the list.")
    if "\0" in text:
        raise UsageError(f"{path} is not a text file.", "Save a spreadsheet as CSV.")
    return text


def _table(lines: list[str], path: Path) -> list[dict[str, str]] | None:
    for number, line in enumerate(lines[:_HEADER_LINES]):
        delimiter = max("\t,;", key=line.count)
        header = [cell.strip().strip('"').lower() for cell in line.split(delimiter)]
        if column := next((name for name in _SOURCE_COLUMNS if name in header), None):
            header[header.index(column)] = "source"
            try:
                return list(_records(header, "\n".join(lines[number + 1 :]), delimiter))
            except csv.Error as error:
                raise UsageError(f"{path} cannot be read as a table: {error}.", _FORM) from None
    return None


def _records(header: list[str], text: str, delimiter: str) -> Iterator[dict[str, str]]:
    for cells in csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True):
        yield {"source": ""} | {name: cell.strip() for name, cell in zip(header, cells, strict=False)}


def _row(record: dict[str, str], folder: Path) -> Row:
    source, commit = _located(record["source"], folder), record.get("commit", "")
    is_git = _REMOTE.fullmatch(source) and not _ARCHIVE.search(source)
    return Row(
        source=f"{source}@{commit}" if is_git and commit.strip("-") else source,
        name=record.get("name", ""),
        hints=_located(record["hints"], folder) if record.get("hints") else "",
        domain=record.get("domain", ""),
        subdiscipline=record.get("subdiscipline", ""),
    )


def _located(text: str, folder: Path) -> str:
    """A path is taken from the list's folder, else from ours, and made absolute for workers that start elsewhere."""
    try:
        paths = (base / Path(text).expanduser() for base in (folder, Path()))
        return str(next((path.resolve() for path in paths if path.exists()), text))
    except (OSError, RuntimeError):
        return text
