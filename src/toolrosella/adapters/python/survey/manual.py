"""What the README and the docs say of functions that have no docstring."""

import re
import textwrap
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from toolrosella.repository import about, documents

_MOST_CHARACTERS = 20 << 20
_DIRECTIVE = re.compile(
    r"(?m)^(?P<indent> *)\.\. +(?:py:)?(?:function|class|method|classmethod|staticmethod):: *(?P<path>[\w.]+).*\n"
    r"(?P<body>(?:(?: *|(?P=indent) +(?!\.\. +(?:py:)?(?:\w*method|attribute|function)::)\S.*)\n)*)"
)


class Manual:
    """Its files are read when first needed."""

    def __init__(self, source: Path) -> None:
        self._source = source

    def entry(self, path: str, is_member: bool) -> str:
        """The text under a Sphinx directive such as `.. function::`, which reads like a docstring."""
        *_, holder, name = ["", *path.split(".")]
        entries = self._entries.get(name, [])
        exact = [text for written, text in entries if written == holder]
        loose = [text for written, text in entries if not (written[:1].isupper() or (is_member and written))]
        return exact[0] if exact else loose[0] if len(loose) == 1 else ""

    def sentence(self, name: str) -> str:
        """The README's first line that says something of a name which it quotes, lists or tabulates."""
        return self._sentences.get(name, "")

    @cached_property
    def _entries(self) -> dict[str, list[tuple[str, str]]]:
        """Name -> (the class or module that it is written under, its text)."""
        entries: dict[str, list[tuple[str, str]]] = {}
        for text in self._pages():
            for match in _DIRECTIVE.finditer(text.expandtabs(8) + "\n"):
                *_, holder, name = f".{match['path']}".split(".")
                if body := textwrap.dedent(match["body"]).strip():
                    entries.setdefault(name, []).append((holder, body))
        return entries

    def _pages(self) -> Iterator[str]:
        left = _MOST_CHARACTERS
        for file in about.source_files(self._source):
            if file.endswith(".rst") and left > 0:
                text = about.read_text(self._source, file)
                left -= len(text)
                yield text

    @cached_property
    def _sentences(self) -> dict[str, str]:
        found: dict[str, str] = {}
        prose = documents.prose(about.readme(self._source)[:200_000])
        for line in prose.split("\n"):
            cells = [cell for cell in line.split("|") if re.search(r"\w", cell)]  # not a table's ticks and crosses
            words = about.without_markup(" ".join(cells)).strip("-*#> ")
            if 4 <= len(words.split()) <= 60 and not line.startswith(("    ", "\t")) and "=" not in words:
                for quoted, leading in re.findall(
                    r"`(?:\w+\.)*(\w+)(?:\(.*?\))?`|^\s*[-*|] *\**(\w+)\** *[:|(-]", line
                ):
                    found.setdefault(quoted or leading, words)
        return found
