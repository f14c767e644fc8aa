"""Words for code that has no docstring, from the comments and prose around it."""

import ast
import re
from collections.abc import Iterable
from functools import lru_cache

from toolrosella.adapters.scripts.documents import Cell, Document
from toolrosella.repository import documents
from toolrosella.repository.about import without_markup
from toolrosella.text import clean

MAX_SUMMARY = 300
MAX_PROSE = 200_000
_SAYS_NOTHING = re.compile(
    r"(?i)^(!|-\*-|coding|created|@?author|copyright|\(c\)|licen[sc]e|todo|fixme|noqa|in ?\[|date|version|usage|e-?mail"
    r"|contact|notice|title|python_version|import |print[ (])|^[\w.\[\], ]+ [-+*/]?= |^[\w.]+\(.*\)$|^\w+:$"
)


def comment_beside(cell: Cell, node: ast.stmt) -> str:
    """The comment on a statement's last line, else those just above it."""
    rest = cell.lines[(node.end_lineno or node.lineno) - 1].encode()[node.end_col_offset :].decode()
    own = " ".join(rest.partition("#")[2].strip("#* ").split())
    return clean(own or _words(_comments(reversed(cell.lines[: node.lineno - 1]))[::-1][-2:]), MAX_SUMMARY)


def about_definition(cell: Cell, node: ast.stmt, line: int) -> str:
    """From the comments above a function or class that starts at this line, or those that open its body."""
    above = cell.lines[: line - 1]
    above = above[:-1] if above and not above[-1].strip() else above
    body = getattr(node, "body", [node])[0]
    inside = [text for text in cell.lines[node.lineno : body.lineno - 1] if text.strip().startswith("#")]
    opening = _words(_comments(inside))
    is_about_all = len(opening.split()) >= 4 and not re.match(r"(?i)\W*(\d|if\b|first|step|from http)", opening)
    return clean(_words(_comments(reversed(above))[::-1]) or (opening if is_about_all else ""), MAX_SUMMARY)


def mention(name: str, prose: str) -> str:
    """The first sentence that names it as code would be named."""
    is_plain_word = name.isalpha() and name.islower()
    word = re.escape(name)
    pattern = re.compile(rf"`[\w./]*\b{word}\b|\b{word}\(" if is_plain_word else rf"(?<![\w-]){word}(?![\w-])")
    for paragraph in _paragraphs(prose) if name in prose else ():
        for sentence in re.split(r"(?<=[.!?]) +(?=[A-Z`])|\n(?=\s*[-*+|] )", paragraph):
            words = without_markup(sentence.replace("|", " ")).strip("-*+> ")
            if pattern.search(sentence) and 4 <= len(words.split()) <= 60 and not re.match(r"\W|python", words):
                return clean(words, MAX_SUMMARY)
    return ""


def headings(prose: str) -> list[str]:
    found = (without_markup(each.heading).strip("#*_ ") for each in documents.sections(prose[:MAX_PROSE], ".md"))
    return [clean(heading, 120) for heading in found if heading]


def about_document(document: Document, main: ast.FunctionDef | None) -> str:
    """A notebook's first headings; a script's opening string or comments, or the docstring of its main function."""
    if document.is_notebook:
        return ": ".join(headings(document.prose)[:2]) or _words(_paragraphs(document.prose)[:1])[:MAX_SUMMARY]
    cell = document.cells[0]
    opening = [
        node for node in (cell.tree.body if cell.tree else []) if not isinstance(node, ast.Import | ast.ImportFrom)
    ]
    text = (
        getattr(getattr(opening[0], "value", None), "value", "") if opening and isinstance(opening[0], ast.Expr) else ""
    )
    text = text if isinstance(text, str) else ""
    labelled = re.search(r"(?im)^\s*(?:description|about|purpose|summary)\s*:\s*(\S.*)", text)
    candidates = (
        labelled[1] if labelled else "",
        (ast.get_docstring(main) or "").partition("\n\n")[0] if main else "",
        _words(text.strip().partition("\n\n")[0].split("\n")),
        _words(_comments(line for line in cell.lines[:30] if line.strip())),
    )
    return clean(next((" ".join(each.split()) for each in candidates if len(each.split()) >= 2), ""), MAX_SUMMARY)


def _comments(lines: Iterable[str]) -> list[str]:
    found = []
    for line in lines:
        if not line.strip().startswith("#"):
            break
        found.append(line.strip("#-=*%~ \t"))
    return found


def _words(lines: Iterable[str]) -> str:
    telling = (line.strip() for line in lines if re.search(r"[^\W\d_]{3}", line))
    return without_markup(" ".join(line for line in telling if not _SAYS_NOTHING.search(line)))


@lru_cache(maxsize=8)
def _paragraphs(prose: str) -> list[str]:
    text = re.sub(r"(?s)\$\$.*?\$\$", "", documents.prose(prose[:MAX_PROSE]))
    return [each for each in re.split(r"\n\s*\n", text) if not each.startswith(("    ", "\t"))]
