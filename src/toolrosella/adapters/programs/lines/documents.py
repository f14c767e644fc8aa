"""The commands in a README, a page of documentation or a man page, and the data shown beside them."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, takewhile

from toolrosella.adapters.programs.lines.shell import Command, read_shell
from toolrosella.adapters.programs.roles import looks_like_file
from toolrosella.repository.documents import fenced_blocks

_PROMPT = re.compile(r"\s*(?:\(\w+\)\s*)?(?:[\w.-]+@[\w.-]+\S*?|\[[^\]]*\]|sh|bash|shell)?(?:\$|%|>|❯)\s+(?=\S)")  # noqa: RUF001
_INLINE = re.compile(r"`+([^`]+)`+|^\*\*(.+)\*\*::|<code>(.+?)</code>|^\.B (.+)|^\\fB(.+)\\f[RP]$")
_OTHER_LANGUAGES = frozenset({"python", "r", "c", "cpp", "c++", "java", "fortran", "cmake", "yaml", "bibtex"})
_PROSE = frozenset(
    {"is", "are", "the", "has", "can", "will", "with", "for", "that", "which", "uses", "from", "of", "and", "to", "a"}
)
_NEARBY_LINES = 4


@dataclass
class _Block:
    first: int  # line number, from 1
    lines: list[str]
    fenced: bool = False


def read_document(text: str) -> list[Command]:
    variables: dict[str, str] = {}
    commands: list[Command] = []
    for block in _blocks(text.split("\n")):
        commands += read_shell("\n".join(_typed(block.lines)), variables, block.first)
    return [command for command in commands if not _is_prose(command.words)]


def shown_file(text: str, name: str, before: int) -> str:
    """The content that a document shows for a file, somewhere before line `before`."""
    lines = text.split("\n")
    mention = re.compile(rf"(?<![\w./-]){re.escape(name)}(?![\w-]|\.\w)")
    for block in reversed([block for block in _blocks(lines) if block.first < before]):
        content = textwrap.dedent("\n".join(block.lines)).strip("\n") + "\n"
        if printed := re.search(rf"^[$%] cat {re.escape(name)}\n((?:(?![$%] ).*\n)+)", content, re.M):
            return printed[1]
        above = " ".join(_prose(reversed(lines[: max(block.first - 2, 0)])))
        below = " ".join(_prose(lines[block.first + len(block.lines) :]))
        # The text above a block says what it is; that below counts only if the one above names no file.
        names_another = any(looks_like_file(word.strip("`*:,.()")) for word in above.split())
        if block.fenced and _is_data(content) and mention.search(above if names_another else f"{above} {below}"):
            return content
    return ""


def prose_before(text: str, line: int) -> str:
    """The sentence that leads up to a command, or the comment above it."""
    for earlier in reversed(text.split("\n")[max(0, line - 1 - _NEARBY_LINES) : line - 1]):
        if len(earlier.split()) > 2 and (earlier.lstrip().startswith(("#", "*")) or not _is_code(earlier)):
            return earlier.strip("#*-: \t")[:300]
    return ""


def _prose(lines: Iterable[str]) -> list[str]:
    """The first two lines of text, if they come before any code or heading."""
    text = takewhile(lambda line: not (_is_code(line) or line.startswith(("#", "```", "~~~"))), lines)
    return list(islice(filter(str.strip, text), 2))


def _blocks(lines: list[str]) -> Iterator[_Block]:
    """Fenced blocks, runs of indented or prompted lines, and each piece of inline code."""
    fences, at = fenced_blocks(lines), 0
    while at < len(lines):
        end = at + 1
        if at in fences:
            block, end = fences[at]
            if block.language not in _OTHER_LANGUAGES:
                yield _Block(at + 2, [""] * (block.line - at - 2) + block.text.split("\n"), fenced=True)
        elif _is_code(lines[at]):
            while end < len(lines) and end not in fences and _continues(lines[end - 1], lines[end]):
                end += 1
            yield _Block(at + 1, lines[at:end])
        else:
            yield from (_Block(at + 1, [_unescaped("".join(groups))]) for groups in _INLINE.findall(lines[at]))
        at = end


def _is_code(line: str) -> bool:
    if line.startswith(("  ", "\t")):
        return bool(line.strip()) and "`" not in line
    return line.startswith(("$ ", "% ", "./", "python ", "python3 "))


def _continues(previous: str, line: str) -> bool:
    return _is_code(line) or previous.rstrip().endswith("\\")


def _unescaped(code: str) -> str:
    return code.replace("\\-", "-").replace("&gt;", ">").replace("&lt;", "<").replace("\\&", "")


def _typed(lines: list[str]) -> Iterator[str]:
    """Without prompts, and without the output that follows them. Every line keeps its number."""
    lines = [re.sub("(?<=\\s)[\u2013\u2014](?=\\w)", "--", line.replace("\xa0", " ")) for line in lines]
    prompted = bool(lines) and any(_PROMPT.match(line) and not line.lstrip().startswith(">") for line in lines)
    continued = False
    for line in textwrap.dedent("\n".join(lines)).split("\n"):
        prompt = None if continued else _PROMPT.match(line)
        typed = line[prompt.end() :] if prompt else line if continued or not prompted else ""
        continued = typed.rstrip().endswith(("\\", "|"))
        yield typed


def _is_prose(words: list[str]) -> bool:
    return len(_PROSE.intersection(words)) > 1 or (len(words) > 1 and words[1] in _PROSE) or words[-1].endswith(",")


def _is_data(content: str) -> bool:
    words = content.split()
    return content.count("\n") > 1 and not any(looks_like_file(word) or re.match(r"--?[a-z]", word) for word in words)
