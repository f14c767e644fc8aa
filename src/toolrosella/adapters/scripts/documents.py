"""A script or a notebook, as cells of plain Python."""

import ast
import re
import warnings
from dataclasses import dataclass
from functools import cached_property

from toolrosella.repository.magics import as_python
from toolrosella.repository.notebooks import read_notebook
from toolrosella.repository.scan import parse_or_none, split_strings

MAX_CODE_CHARACTERS = 600_000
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


def _notebook(file: str, text: str) -> Document:
    notebook = read_notebook(text)
    if notebook.kernel and not notebook.kernel.startswith("python"):
        raise ValueError(f"its language is {notebook.kernel}")
    cells: list[Cell] = []
    above: list[str] = []
    for cell in notebook.cells:
        if cell.is_code:
            code = "" if "skip-execution" in cell.tags else as_python(cell.source)
            cells.append(Cell(len(cells) + 1, code, "\n\n".join(above), cell.tags))
        above = [] if cell.is_code else [*above, cell.source]
    return Document(file, tuple(cells), "\n\n".join(cell.source for cell in notebook.cells if not cell.is_code))
