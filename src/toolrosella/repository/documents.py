"""A document as sections of prose and code, with the line on which each part starts.

Docstrings and READMEs mix Markdown, reST and pasted sessions, whatever their suffix, so one reader takes them all.
"""

import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from markdown_it import MarkdownIt

from toolrosella.repository.notebooks import read_notebook

PROMPT = re.compile(r"(\s*)(>>>|In \[\d*\]:)( |$)")
_LEAD_CHARACTERS = 300

_FENCES = MarkdownIt("zero").enable(["fence", "blockquote"])
_MARKDOWN_SUFFIXES = (".md", ".markdown", ".rmd", ".qmd")
_SCRIPT_SUFFIXES = {"py": "python", "r": "r", "java": "java", "sh": "sh"}
_HASHED = re.compile(r"#{1,6} *([^\s#].*)")
_LATEX_HEADING = re.compile(r"\\(?:sub)*section\*?\{(.+)\}\s*")
_UNDERLINE = re.compile(r"([-=~^*#`+\"])\1{2,}\s*")
_DIRECTIVE = re.compile(r"\s*\.\. +([\w-]+ ?::.*)")
_OPTION = re.compile(r"\s*:[\w-]+:( |$)")
_SWEAVE = re.compile(r"<<(.*)>>=.*")
_EXAMPLE_HEADING = re.compile(r"(?i)\s*(examples?|usage|example usage):\s*$")
_STARTS_LIKE_CODE = re.compile(r"\s*(from \w|import \w|#|[\w.]+(\(| = ))")
_NAMING_A_LANGUAGE = frozenset({"code", "code-block", "sourcecode", "code-cell"})
_PYTHON_DIRECTIVES = frozenset(
    {"ipython", "plot", "testcode", "testsetup", "doctest", "jupyter-execute", "notebook-cell", "python-script"}
    | {"nbplot"}
)
_PYTHON_LABEL = re.compile(r"i?py(thon)?[23]?|pycon|default")


@dataclass(frozen=True)
class Prose:
    text: str
    line: int


@dataclass(frozen=True)
class CodeBlock:
    text: str
    line: int
    language: str = ""  # in lower case; nothing if the document does not say
    options: str = ""  # the whole label of a fence or chunk, or the tags of a cell
    lead: str = ""  # the end of the prose above it


@dataclass
class Section:
    heading: str  # nothing, for what comes before the first
    line: int
    parts: list[Prose | CodeBlock] = field(default_factory=list)


class _Heading(NamedTuple):
    text: str
    line: int


_Part = Prose | CodeBlock | _Heading
_Found = tuple[CodeBlock, int]  # a block, and the index of the line after it


def sections(text: str, file: str = "") -> list[Section]:
    """`file` tells the format, where the text has one. Raises ValueError for a notebook that is none."""
    found = [Section("", 1)]
    for part in _parts(text, file.lower()):
        if isinstance(part, _Heading):
            found.append(Section(*part))
        else:
            found[-1].parts.append(part)
    return [section for section in found if section.heading or section.parts]


def code_blocks(text: str, file: str = "") -> list[CodeBlock]:
    return [part for part in _parts(text, file.lower()) if isinstance(part, CodeBlock)]


def prose(text: str) -> str:
    """Without its headings and code."""
    return "\n\n".join(part.text for part in _parts(text, "") if isinstance(part, Prose))


def fenced_blocks(lines: list[str], is_markdown: bool = False) -> dict[int, _Found]:
    """By the index of the line that opens each. Docstrings and admonitions indent theirs, so indentation is ignored."""
    if not any("```" in line or "~~~" in line for line in lines):
        return {}
    bare = [line.lstrip().replace("\r", " ") for line in lines]
    for at in range(1, len(lines)):
        if not is_markdown and _is_underline(lines, at):
            bare[at] = ""
            if at > 1 and lines[at - 2] == lines[at]:  # a title's overline
                bare[at - 2] = ""
    found = {}
    for token in _FENCES.parse("\n".join(bare)):
        if token.type == "fence" and token.map:
            start, end = token.map
            inside = token.content.removesuffix("\n").split("\n")
            if not bare[start].startswith(">"):
                inside = lines[start + 1 : start + 1 + len(inside)]
            found[start] = _block(inside, start + 2, token.info), end
    return found


def _parts(text: str, file: str) -> Iterator[_Part]:
    if language := _SCRIPT_SUFFIXES.get(file.rpartition(".")[2]):
        return iter([CodeBlock(text, 1, language)])
    return _with_leads(_in_notebook(text) if file.endswith(".ipynb") else _in_text(text, file))


def _with_leads(parts: Iterable[_Part]) -> Iterator[_Part]:
    above: list[str] = []
    for part in parts:
        if isinstance(part, CodeBlock):
            yield replace(part, lead=" ".join(" ".join(above[-8:]).split())[-_LEAD_CHARACTERS:])
            above = []
        else:
            yield part
            above += part.text.split("\n")


def _in_notebook(text: str) -> Iterator[_Part]:
    notebook = read_notebook(text)
    for cell in notebook.cells:
        if cell.is_code:
            yield CodeBlock(cell.source, cell.line, _language(notebook.kernel), " ".join(cell.tags))
            continue
        for part in _in_text(cell.source, ".md"):  # code that a Markdown cell quotes is never run
            yield (_Heading if isinstance(part, _Heading) else Prose)(part.text, cell.line + part.line - 1)


def _in_text(text: str, file: str) -> Iterator[_Part]:
    lines = text.split("\n")
    fences = fenced_blocks(lines, file.endswith(_MARKDOWN_SUFFIXES))
    at = start = 0
    while at < len(lines):
        found = fences.get(at) or _heading_at(lines, at, fences) or _block_at(lines, at, fences)
        if not found:
            at += 1
            continue
        part, end = found
        introduces = isinstance(part, CodeBlock) and part.line > at + 1 and not (part.options or at in fences)
        yield from _prose_in(lines, start, at + 1 if introduces else at)
        yield part
        at = start = max(end, at + 1)
    yield from _prose_in(lines, start, len(lines))


def _prose_in(lines: list[str], start: int, end: int) -> Iterator[Prose]:
    filled = [at for at in range(start, end) if lines[at].strip() and not _UNDERLINE.fullmatch(lines[at])]
    if filled:
        yield Prose("\n".join(lines[filled[0] : filled[-1] + 1]), filled[0] + 1)


def _heading_at(lines: list[str], at: int, fences: dict[int, _Found]) -> tuple[_Heading, int] | None:
    if hashed := _HASHED.fullmatch(lines[at]) or _LATEX_HEADING.fullmatch(lines[at]):
        return _Heading(hashed[1].rstrip("# "), at + 1), at + 1
    is_underlined = at + 1 < len(lines) and at + 1 not in fences and _is_underline(lines, at + 1)
    if is_underlined and not _UNDERLINE.fullmatch(lines[at]):
        return _Heading(lines[at].strip(), at + 1), at + 2
    return None


def _is_underline(lines: list[str], at: int) -> bool:
    """A row of tildes or backticks is a fence, unless it is as long as a title that stands alone above it."""
    title, rule = lines[at - 1].strip(), lines[at].strip()
    if not title or not _UNDERLINE.fullmatch(rule):
        return False
    stands_alone = at < 2 or lines[at - 2].strip() in ("", rule)
    return rule[0] not in "~`" or (stands_alone and len(rule) >= max(len(title), 4))


def _block_at(lines: list[str], at: int, fences: dict[int, _Found]) -> _Found | None:
    line = lines[at]
    if PROMPT.match(line):
        end = next((n for n in range(at, len(lines)) if not lines[n].strip() or n in fences), len(lines))
        return _block(lines[at:end], at + 1, "pycon"), end
    if chunk := _SWEAVE.fullmatch(line):
        end = next((n for n in range(at, len(lines)) if lines[n].startswith("@")), len(lines))
        return _block([re.sub(r"^<<.*>>", "", each) for each in lines[at + 1 : end]], at + 2, f"r {chunk[1]}"), end + 1
    directive = _DIRECTIVE.match(line)
    if directive and directive[1].partition(":")[0].strip() not in _NAMING_A_LANGUAGE | _PYTHON_DIRECTIVES:
        return None
    if not (directive or line.rstrip().endswith("::") or _is_indented_code(lines, at)):
        return None
    outdented = (n for n in range(at + 1, len(lines)) if lines[n].strip() and _indent(lines[n]) <= _indent(line))
    end = next(outdented, len(lines))
    if not directive and any(n in fences for n in range(at, end)):
        return None
    return _block(lines[at + 1 : end], at + 2, directive[1] if directive else ""), end


def _is_indented_code(lines: list[str], at: int) -> bool:
    """Markdown's indented blocks, and the examples of Google-style docstrings."""
    following = [line for line in lines[at + 1 : at + 4] if line.strip()]
    if not following or not lines[at].strip() or _indent(following[0]) < _indent(lines[at]) + 4:
        return False
    opens = not lines[at + 1].strip() or _EXAMPLE_HEADING.match(lines[at])
    return bool(opens and _STARTS_LIKE_CODE.match(following[0]))


def _indent(line: str) -> int:
    expanded = line.expandtabs(4)
    return len(expanded) - len(expanded.lstrip())


def _block(lines: list[str], line: int, label: str) -> CodeBlock:
    """It starts at its first line of code, below any options of its directive."""
    skipped = next((at for at, each in enumerate(lines) if each.strip() and not _OPTION.match(each)), len(lines))
    text = textwrap.dedent("\n".join(lines[skipped:])).rstrip()
    return CodeBlock(text, line + skipped, _language(label), label.strip())


def _language(label: str) -> str:
    """From such labels as `py`, `{r, eval=FALSE}`, `{.java}` and `code-block:: python`."""
    first, second, *_ = [*re.findall(r"[\w+-]+", label.lower()), "", ""]
    name = second if first in _NAMING_A_LANGUAGE else first
    return "python" if name in _PYTHON_DIRECTIVES or _PYTHON_LABEL.fullmatch(name) else name
