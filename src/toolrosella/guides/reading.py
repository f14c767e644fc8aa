"""One file as a title and sections of a bounded size, without the markup that says nothing to a reader."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import PurePosixPath

from toolrosella.repository import roles
from toolrosella.repository.about import without_markup
from toolrosella.repository.documents import CodeBlock, Prose, Section, sections
from toolrosella.text import clean

MAX_SECTION = 4000  # characters; a longer one is continued in the next
MAX_LINE = 600

Part = Prose | CodeBlock

_FRONT_MATTER = re.compile(r"\A---\n.*?\n(?:---|\.\.\.) *\n", re.S)
_METADATA = re.compile(r"\AMetadata-Version:.*?\n\n", re.S)
_TITLE = re.compile(r"(?m)^(?:title: *[\"']?|\\title\{)([^\n\"}]+)")
_DOCSTRING = re.compile(r"""\A(?:#.*\n|[ \t]*\n)*r?("{3}|'{3})((?s:.*?))\1""")
# The prose of Sphinx-Gallery, Jupytext and knitr's spin: comments below a cell's mark, or comments that begin with #'.
_NARRATION = re.compile(r"(?m)^(?:(?:# ?%%.*|#{20,} *)\n(?:#(?: .*)?\n)+|(?:#'.*\n)+)")
_CELL_MARK = re.compile(r"(?m)^# ?%% *$")
_COMMENT_MARK = re.compile(r"(?m)^(?:# ?%%.*|#{20,} *|#'? ?)")
_NOISE = re.compile(
    r"<!--(?s:.{0,5000}?)-->|\[?!\[[^\]\n]{0,300}\]\([^)\s]*\)(?:\]\([^)\s]*\))?|</?(?:img|a|p|div|br|center)\b[^<>]*>"
    r"|(?m:^\.\. (?:_.*|\|.*|(?:auto\w+|toctree|(?:current)?module|image|figure|raw|contents|index)::.*)"
    r"(?:\n+[ \t]+.*)*)|(?m:^\\(?:usepackage|documentclass|SweaveOpts|begin\{document|maketitle).*)"
)


def read_guide(text: str, file: str) -> tuple[str, list[Section]]:
    """Raises ValueError for a notebook that is none."""
    text = text.replace("\r\n", "\n")
    header = _FRONT_MATTER.match(text) or _METADATA.match(text)
    declared = _TITLE.search(header[0] if header else text if file.lower().endswith(".rnw") else "")
    if header:
        text = "\n" * header[0].count("\n") + text[header.end() :]
    found = _in_script(text, file) if file.lower().endswith((".py", ".r")) else sections(text, file)
    first = next((section.heading for section in found if section.heading), PurePosixPath(file).stem)
    if roles.is_readme(file):  # its title is often a picture
        first = "README" if roles.is_front_page(file) else file
    return _plain(declared[1] if declared else first), [piece for section in found for piece in _bounded(section)]


def _plain(heading: str) -> str:
    return clean(without_markup(re.sub(r"\{[#.-].*\}$", "", heading[:500])), 150)


def _in_script(text: str, file: str) -> list[Section]:
    """Its docstring and its narration are prose, and all else is code."""
    opening = _DOCSTRING.match(text)
    spans = [(0, opening.end(), opening.start(2), opening[2])] if opening else []
    for told in _NARRATION.finditer(text, opening.end() if opening else 0):
        spans.append((*told.span(), told.start(), _COMMENT_MARK.sub("", told[0])))
    found, at, line = [Section("", 1)], 0, 1
    for start, end, prose_start, prose in [*spans, (len(text), len(text), len(text), "")]:
        if (code := _CELL_MARK.sub("", text[at:start])).strip():
            blank = len(code) - len(code.lstrip("\n"))
            (block,) = sections(code.strip("\n"), file)[0].parts
            found[-1].parts.append(replace(block, line=line + blank))
        _add_prose(found, prose, line + text.count("\n", at, prose_start) - 1)
        at, line = end, line + text.count("\n", at, end)
    return found


def _add_prose(found: list[Section], prose: str, offset: int) -> None:
    for section in sections(prose):
        if section.heading:
            found.append(Section(section.heading, section.line + offset))
        found[-1].parts += [Prose(part.text, part.line + offset) for part in section.parts]


def _bounded(section: Section) -> Iterator[Section]:
    piece, size = Section(_plain(section.heading), section.line), 0
    for part in (each for whole in _sessions_joined(section.parts) for each in _pieces(whole)):
        if piece.parts and size + len(part.text) > MAX_SECTION:
            yield piece
            piece, size = Section(piece.heading, part.line), 0
        piece.parts.append(part)
        size += len(part.text)
    if piece.parts:
        yield piece


def _sessions_joined(parts: list[Part]) -> Iterator[Part]:
    """A session with blank lines in it is read as several blocks."""
    for is_session, group in groupby(parts, lambda part: isinstance(part, CodeBlock) and part.options == "pycon"):
        if not is_session:
            yield from group
            continue
        first, *rest = group
        text = first.text
        for part in rest:
            text += "\n" * (part.line - first.line - text.count("\n")) + part.text
        yield replace(first, text=text)


def _pieces(part: Part) -> Iterator[Part]:
    """A part that is too long is parted at a blank line before one that is not indented, where it has one."""
    text = part.text if isinstance(part, CodeBlock) else re.sub(r"\n\s*\n", "\n\n", _NOISE.sub("", part.text)).strip()
    if isinstance(part, CodeBlock):
        text = "\n".join(line if len(line) <= MAX_LINE else line[:MAX_LINE] + "…" for line in text.split("\n"))
    line = part.line
    while text.strip():
        head = text[:MAX_SECTION]
        breaks = [found.end() for found in re.finditer(r"\n\n(?=\S)", head)] or [head.rfind("\n") + 1 or len(head)]
        end = len(text) if len(text) <= MAX_SECTION else breaks[-1]
        yield replace(part, text=text[:end].rstrip(), line=line)
        text, line = text[end:], line + text.count("\n", 0, end)
