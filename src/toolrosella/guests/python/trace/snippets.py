"""The Python code in documents, docstrings and notebooks, with its line numbers."""

import ast
import json
import re
import textwrap
from typing import Any, Iterator, List, NamedTuple, Optional, Tuple


class Snippet(NamedTuple):
    source: str
    line: int
    want: str = ""  # what a doctest says that it prints
    context: str = ""  # the prose above it


_PROMPT = re.compile(r"(\s*)(>>>|In \[\d*\]:)( |$)")
_CONTINUATION = re.compile(r"\s*(\.\.\.:?|\.{4,}:)( |$)")
_FENCE = re.compile(r"\s*(```+|~~~+)\s*\{?\.?([\w+-]*)\}?\s*(\w*)")
_DIRECTIVE = re.compile(r"\s*\.\. +([\w-]+) ?::\s*(\S*)")
_EXAMPLE_HEADING = re.compile(r"(?i)\s*(examples?|usage|example usage):\s*$")
_PYTHON = {"", "python", "python3", "python2", "py", "py3", "pycon", "ipython", "ipython3", "default", "doctest"}
_CODE_DIRECTIVES = {
    "code", "code-block", "sourcecode", "code-cell", "ipython", "plot", "testcode", "testsetup", "doctest",
    "jupyter-execute", "notebook-cell", "python-script", "nbplot",
}  # fmt: skip
_TIMING = re.compile(r"^(\s*)%%?(?:time|timeit|capture|prun)\b(?: -\w+ ?\d*)* ?")
_MAGIC = re.compile(r"(\s*)(?:[%!@]savefig|@(?:suppress|verbatim|okwarning)|%\w|!\S|\w+ ?= ?[%!]\w|\?\w|[\w.]+\?+$)")
_OLD_PRINT = re.compile(r"(?m)^(\s*)print +([^(\s].*)$")


def in_text(text: str, first_line: int = 1) -> Iterator[Snippet]:
    """Markdown or reST."""
    lines = text.expandtabs(4).split("\n")
    at, prose = 0, []
    while at < len(lines):
        block = _block_at(lines, at)
        if block is None:
            prose.append(lines[at])
            at += 1
            continue
        start, end, is_python = block
        context = " ".join(" ".join([*prose[-8:], lines[at] if start > at else ""]).split())[-300:]
        if is_python:
            yield from _in_block(lines[start:end], first_line + start, context)
        at, prose = max(end + bool(_FENCE.match(lines[at])), at + 1), []


def in_notebook(text: str, codes: List[str]) -> Iterator[Snippet]:
    """`codes` are its cells of code that are not empty, as the host has turned them into Python."""
    waiting = iter(codes)
    notebook = json.loads(text)
    cells = notebook.get("cells") or [cell for sheet in notebook.get("worksheets", ()) for cell in sheet["cells"]]
    prose, offset, line = "", 0, 0
    for cell in cells:
        source = "".join(cell.get("source") or cell.get("input") or "")
        if cell.get("cell_type") != "code":
            prose = " ".join(source.split())[-300:]
        elif source.strip():
            offset = max(offset, text.find(json.dumps(source.split("\n")[0], ensure_ascii=False)[:-1], offset))
            line = max(line, text.count("\n", 0, offset) + 1)
            yield Snippet(next(waiting, ""), line, context=prose)
            line += source.count("\n") + 1


def docstrings(source: str) -> Iterator[Tuple[str, int]]:
    """Each docstring of a module, and the line on which it starts."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, (ast.Module, ast.ClassDef, ast.FunctionDef)):
            text = ast.get_docstring(node, clean=False)
            if text:
                first = node.body[0]
                # Before Python 3.8, a string's line is its last.
                yield text, first.lineno - (0 if hasattr(first, "end_lineno") else text.count("\n"))


def without_magics(source: str) -> str:
    """For the fragments of sessions that documents quote."""
    return "\n".join(_without_magic(_TIMING.sub(r"\1", line)) for line in source.split("\n"))


def parsed(snippet: Snippet) -> Any:
    """Raises SyntaxError."""
    try:
        tree = ast.parse(snippet.source)
    except SyntaxError:
        tree = ast.parse(_OLD_PRINT.sub(r"\1print(\2)", snippet.source))
    return ast.increment_lineno(tree, snippet.line - 1)


def _without_magic(line: str) -> str:
    if line.startswith("%pylab"):
        return "from pylab import *"
    magic = _MAGIC.match(line)
    return magic.group(1) + "pass" if magic else line


def _block_at(lines: List[str], at: int) -> Optional[Tuple[int, int, bool]]:
    """The lines of the code block that opens here, and whether it may be Python."""
    line = lines[at]
    fence, directive = _FENCE.match(line), _DIRECTIVE.match(line)
    if fence and not _is_underline(lines, at):
        end = next((n for n in range(at + 1, len(lines)) if lines[n].strip().startswith(fence.group(1))), len(lines))
        return at + 1, end, fence.group(2).lower() in _PYTHON | _CODE_DIRECTIVES
    if _PROMPT.match(line):
        return at, next((n for n in range(at, len(lines)) if not lines[n].strip()), len(lines)), True
    if directive and directive.group(1) in _CODE_DIRECTIVES:
        is_typed = directive.group(1) in ("code", "code-block", "sourcecode")
        return at + 1, _end_of_indent(lines, at), not is_typed or directive.group(2).lower() in _PYTHON
    if not directive and (line.rstrip().endswith("::") or _is_indented_code(lines, at)):
        return at + 1, _end_of_indent(lines, at), True
    return None


def _is_underline(lines: List[str], at: int) -> bool:
    return (
        at > 0 and set(lines[at].strip()) <= set("~`") and 3 < len(lines[at].strip()) >= len(lines[at - 1].strip()) > 0
    )


def _is_indented_code(lines: List[str], at: int) -> bool:
    """Markdown's indented blocks, and the examples of Google-style docstrings."""
    following = [line for line in lines[at + 1 : at + 4] if line.strip()]
    if not following or not lines[at].strip() or _indent(following[0]) < _indent(lines[at]) + 4:
        return False
    opens = not lines[at + 1].strip() or _EXAMPLE_HEADING.match(lines[at])
    return bool(opens and re.match(r"\s*(from \w|import \w|#|[\w.]+(\(| = ))", following[0]))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _end_of_indent(lines: List[str], at: int) -> int:
    ends = (n for n in range(at + 1, len(lines)) if lines[n].strip() and _indent(lines[n]) <= _indent(lines[at]))
    return next(ends, len(lines))


def _in_block(lines: List[str], first_line: int, context: str) -> Iterator[Snippet]:
    if any(_PROMPT.match(line) for line in lines):
        yield from _in_session(lines, first_line, context)
        return
    code = ["" if re.match(r"\s*:[\w-]+:( |$)", line) else line for line in lines]
    yield Snippet(without_magics(textwrap.dedent("\n".join(code))), first_line, context=context)


def _in_session(lines: List[str], first_line: int, context: str) -> Iterator[Snippet]:
    starts = [at for at, line in enumerate(lines) if _PROMPT.match(line)]
    for start, end in zip(starts, starts[1:] + [len(lines)]):
        source, rest = [_PROMPT.sub("", lines[start], 1).lstrip()], lines[start + 1 : end]
        while rest and _CONTINUATION.match(rest[0]):
            source.append(_CONTINUATION.sub("", rest.pop(0), 1))
        want = "\n".join(line[_indent(lines[start]) :] for line in rest).split("\n\n")[0].strip("\n")
        is_doctest = lines[start].lstrip().startswith(">>>") and want.strip()
        yield Snippet(without_magics("\n".join(source)), first_line + start, want + "\n" if is_doctest else "", context)
