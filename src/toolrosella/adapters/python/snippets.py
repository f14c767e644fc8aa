"""The Python that the tracer is to run, from documents, docstrings, notebooks and scripts."""

import ast
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from toolrosella.repository import about, notebooks, scan
from toolrosella.repository.documents import PROMPT, CodeBlock, code_blocks
from toolrosella.repository.magics import as_python, without_magics

_CONTINUATION = re.compile(r"\s*(\.\.\.:?|\.{4,}:)( |$)")
_OLD_PRINT = re.compile(r"(?m)^(\s*)print +([^(\s].*)$")


class Snippet(NamedTuple):
    source: str
    line: int
    want: str = ""  # what a doctest says that it prints
    context: str = ""  # the prose above it


def passages(source: Path, kind: str, file: str) -> list[list[Snippet]]:
    """The snippets of a passage share their variables. Tests have none, since pytest finds what to run."""
    if kind == "test":
        return []
    text = about.read_text(source, file, notebooks.MAX_BYTES if kind == "notebook" else about.MAX_TEXT_BYTES)
    if kind == "doctest":
        found = (in_text(docstring, first_line=line) for docstring, line in _docstrings(text))
        return [passage for passage in found if passage]
    if kind == "notebook":
        return [in_notebook(text)]
    return [[_snippet(text, 1)] if file.endswith(".py") else in_text(text, file)]


def in_hint(code: str) -> list[Snippet]:
    return in_text(code) if ">>> " in code else [_snippet(code, 1)]


def in_text(text: str, file: str = "", first_line: int = 1) -> list[Snippet]:
    blocks = (block for block in code_blocks(text.expandtabs(4), file) if block.language in ("", "python"))
    return [snippet for block in blocks for snippet in _in_block(block, block.line + first_line - 1)]


def in_notebook(text: str) -> list[Snippet]:
    try:
        cells = [cell for cell in code_blocks(text, ".ipynb") if cell.language in ("", "python")]
    except ValueError:  # the analysis has reported it
        return []
    wanted = (cell for cell in cells if "skip-execution" not in cell.options.split())
    return [_snippet(as_python(cell.text), cell.line, context=cell.lead) for cell in wanted]


def _docstrings(module: str) -> Iterator[tuple[str, int]]:
    for literal, line in scan.docstrings(module):
        try:
            with warnings.catch_warnings(action="ignore"):
                yield str(ast.literal_eval(literal)), line
        except (SyntaxError, ValueError):
            continue


def _in_block(block: CodeBlock, first_line: int) -> Iterator[Snippet]:
    lines = block.text.split("\n")
    starts = [at for at, line in enumerate(lines) if PROMPT.match(line)]
    if not starts:
        yield _snippet(without_magics(block.text), first_line, context=block.lead)
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        source, rest = [PROMPT.sub("", lines[start], count=1).lstrip()], lines[start + 1 : end]
        while rest and _CONTINUATION.match(rest[0]):
            source.append(_CONTINUATION.sub("", rest.pop(0), count=1))
        indent = len(lines[start]) - len(lines[start].lstrip())
        want = "\n".join(line[indent:] for line in rest).split("\n\n")[0].strip("\n")
        want = want + "\n" if lines[start].lstrip().startswith(">>>") and want.strip() else ""
        yield _snippet(without_magics("\n".join(source)), first_line + start, want, block.lead)


def _snippet(source: str, line: int, want: str = "", context: str = "") -> Snippet:
    """Documents keep Python 2's `print` long after their library has left it."""
    mended = _OLD_PRINT.sub(r"\1print(\2)", source)
    is_old = mended != source and not scan.parse_or_none(source)
    return Snippet(mended if is_old else source, line, want, context)
