"""Jupyter notebooks, in format 3 or 4.

They are read as plain JSON. Real ones often break their schema, and a mended copy must differ only in its code.
"""

import json
import re
from dataclasses import dataclass
from typing import Any

MAX_BYTES = 100 << 20


@dataclass(frozen=True)
class NotebookCell:
    is_code: bool
    source: str  # as it was typed; repository/magics.py makes Python of it
    tags: tuple[str, ...]
    line: int  # in the file


@dataclass(frozen=True)
class Notebook:
    cells: list[NotebookCell]  # of code or Markdown, and not empty
    kernel: str  # such as "python2", "python3" or "r"; nothing if the notebook does not say

    @property
    def code(self) -> list[str]:
        return [cell.source for cell in self.cells if cell.is_code]


def read_notebook(text: str) -> Notebook:
    """Raises ValueError, with the reason."""
    document, raw_cells = _parsed(text)
    cells, offset, at, free = [], 0, 1, 1
    for raw, source in raw_cells:
        found = max(offset, text.find(json.dumps(source.split("\n")[0], ensure_ascii=False)[:-1], offset))
        at, offset = at + text.count("\n", offset, found), found
        line = max(at, free)  # in a file of one line, cells are still told apart
        free = line + source.count("\n") + 1
        tags = _part(raw, "metadata").get("tags")
        named = tuple(map(str, tags)) if isinstance(tags, list) else ()
        if raw.get("cell_type") in ("code", "markdown", "heading"):
            marked = f"# {source}" if raw["cell_type"] == "heading" else source
            cells.append(NotebookCell(raw["cell_type"] == "code", marked, named, line))
    return Notebook(cells, _kernel(document))


def with_code(text: str, code: list[str]) -> str:
    """The notebook's text, with this in place of `Notebook.code`."""
    document, raw_cells = _parsed(text)
    for raw, source in zip((raw for raw, _ in raw_cells if raw.get("cell_type") == "code"), code, strict=True):
        raw["input" if "input" in raw else "source"] = source.splitlines(keepends=True)
    return json.dumps(document, indent=1, ensure_ascii=False) + "\n"


def _parsed(text: str) -> tuple[dict[str, Any], list[tuple[dict[str, Any], str]]]:
    try:
        document = json.loads(text, strict=False)
        cells = [cell for sheet in document.get("worksheets") or [document] for cell in sheet["cells"]]
        sources = ["".join(cell.get("source") or cell.get("input") or "").replace("\r\n", "\n") for cell in cells]
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise ValueError(f"it is not a notebook ({type(error).__name__}: {error})") from None
    return document, [(cell, source) for cell, source in zip(cells, sources, strict=True) if source.strip()]


def _kernel(document: dict[str, Any]) -> str:
    language, kernel = (_part(_part(document, "metadata"), key) for key in ("language_info", "kernelspec"))
    name = str(language.get("name") or kernel.get("language") or "").lower()
    if name and "python" not in name:
        return name
    said = re.match(r"(?:python ?)?([23])", str(language.get("version") or kernel.get("name") or ""))
    return f"python{said[1]}" if said else ""


def _part(record: dict[str, Any], key: str) -> dict[str, Any]:
    return part if isinstance(part := record.get(key), dict) else {}
