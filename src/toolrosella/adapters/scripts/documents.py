"""A script or a notebook, as cells of plain Python."""

import ast
import json
import re
import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from toolrosella.repository.magics import as_python
from toolrosella.repository.scan import parse_or_none, split_strings

MAX_CODE_CHARACTERS = 600_000
MAX_NOTEBOOK_BYTES = 100 << 20
NOT_UNICODE = "it is not UTF-8; save it so, or name its encoding in a `# coding:` line"


@dataclass(frozen=True)
class Cell:
    number: int  # among a notebook's code cells, from 1; a script is the one cell 0
    source: str
    prose: str = ""  # the text between this cell and the one before
    tags: tuple[str, ...] = ()

    @cached_property
    def tree(self) -> ast.Module | None:
        return parse_or_none(self.source)

    @cached_property
    def lines(self) -> list[str]:
        return self.source.split("\n")

    def offset(self, line: int, column: int) -> int:
        """The place in `source` of a node's line and column, which counts bytes."""
        return sum(len(each) + 1 for each in self.lines[: line - 1]) + len(
            self.lines[line - 1].encode()[:column].decode()
        )

    def span(self, node: ast.stmt | ast.expr) -> tuple[int, int]:
        end = self.offset(node.end_lineno or node.lineno, node.end_col_offset or 0)
        return self.offset(node.lineno, node.col_offset), end


@dataclass(frozen=True)
class Document:
    file: str
    cells: tuple[Cell, ...]
    prose: str = ""  # all the text of a notebook

    @property
    def is_notebook(self) -> bool:
        return self.file.endswith(".ipynb")

    @cached_property
    def code(self) -> str:
        return "\n".join(cell.source for cell in self.cells)


def read_document(file: str, text: str, must_parse: bool = True) -> Document:
    """Raises ValueError, with the reason, if there is no Python to be had from it."""
    document = _notebook(file, text) if file.endswith(".ipynb") else Document(file, (Cell(0, text),))
    if len(document.code) > MAX_CODE_CHARACTERS:
        raise ValueError(f"it has more than {MAX_CODE_CHARACTERS:,} characters of code")
    if has_lost_characters(document.code):
        raise ValueError(NOT_UNICODE)
    if must_parse and document.cells and not any(cell.tree for cell in document.cells):
        raise ValueError(f"it does not parse ({syntax_error(document.cells[0].source)})")
    return document


def code_of_notebook(text: str) -> list[str]:
    """Its cells of code that are not empty. Raises ValueError."""
    return [cell.source for cell in _notebook("", text).cells]


def has_lost_characters(code: str) -> bool:
    """Outside its comments, where bytes that could not be decoded would change what it computes."""
    return "\ufffd" in code and "\ufffd" in re.sub(r"#.*", "", split_strings(code)[0])


def syntax_error(source: str) -> str:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(source)
    except SyntaxError as error:
        return f"line {error.lineno}: {error.msg}" if error.lineno else error.msg
    except (ValueError, RecursionError, MemoryError) as error:
        return str(error) or "it is nested too deeply"
    return ""


def parsed_notebook(text: str) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The notebook and its cells, in format 3 or 4. Raises ValueError."""
    try:
        notebook = json.loads(text, strict=False)
        cells = [cell for sheet in notebook.get("worksheets") or [notebook] for cell in sheet["cells"]]
        for cell in cells:
            source_of(cell)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise ValueError(f"it is not a notebook ({type(error).__name__}: {error})") from None
    return notebook, cells


def source_of(cell: dict[str, Any]) -> str:
    return "".join(cell.get("source") or cell.get("input") or "").replace("\r\n", "\n")


def kernel_of(notebook: dict[str, Any]) -> str:
    """Such as "python2", "python3" or "r"; nothing if the notebook does not say."""
    language, kernel = (_part(notebook, "metadata", key) for key in ("language_info", "kernelspec"))
    name = str(language.get("name") or kernel.get("language") or "").lower()
    if name and "python" not in name:
        return name
    said = re.match(r"(?:python ?)?([23])", str(language.get("version") or kernel.get("name") or ""))
    return f"python{said[1]}" if said else ""


def _part(record: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        record = record.get(key) if isinstance(record, dict) else None
    return record if isinstance(record, dict) else {}


def _notebook(file: str, text: str) -> Document:
    notebook, raw_cells = parsed_notebook(text)
    if (kernel := kernel_of(notebook)) and not kernel.startswith("python"):
        raise ValueError(f"its language is {kernel}")
    cells: list[Cell] = []
    prose: list[list[str]] = [[]]
    for raw in raw_cells:
        kind, source = raw.get("cell_type"), source_of(raw)
        if kind == "code" and source.strip():
            tags = _part(raw, "metadata").get("tags")
            named = tuple(map(str, tags)) if isinstance(tags, list) else ()
            code = "" if "skip-execution" in named else as_python(source)
            cells.append(Cell(len(cells) + 1, code, "\n\n".join(prose[-1]), named))
            prose.append([])
        elif kind in ("markdown", "heading"):
            prose[-1].append(f"# {source}" if kind == "heading" else source)
    return Document(file, tuple(cells), "\n\n".join(text for texts in prose for text in texts))
