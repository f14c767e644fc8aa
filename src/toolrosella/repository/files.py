"""The files of a repository, as command lines and made-up calls refer to them."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from toolrosella.sandbox.files import open_inside, regular_files
from toolrosella.text import decode_text

MAX_TEXT_BYTES = 1 << 20

_PATH = re.compile(r"[\w./+-]*\w(?:/[\w./+-]*|\.\w+)")
_IN_A_FOLDER = re.compile(r"(\w[\w./+-]*)/[\w.+-]*[{%]")  # a template, as in "data/run_{}.csv"
_NOT_DATA = re.compile(
    r"(?i)\.(?:py[cxi]?|ipynb|[ch](?:c|h|pp|xx)?|cu|f\d*|for|java|class|jar|r|rd|rmd|m|pl|sh|js|css|html?|md|rst|tex|bib|pdf"
    r"|docx?|o|a|so|mod|cmake|mk|am|ac|m4|dep|toml|lock|cff|[1-8])$"
    r"|(?:^|/)(?:\.|readme|licen[cs]e|copying|makefile|gnumakefile|cmakelists|doxyfile|dockerfile|news|change|authors"
    r"|install|todo|manifest|requirements|setup\.|configure|version|meson|citation|notice|__pycache__)"
)


@dataclass(frozen=True)
class RepositoryFiles:
    root: Path

    @cached_property
    def files(self) -> list[str]:
        found = (str(path)[len(str(self.root)) + 1 :] for path in regular_files(self.root))
        return [file for file in found if file.isprintable() and not file.startswith(".git/")]

    @cached_property
    def data_files(self) -> list[str]:
        """Those that a program could take as input, examples and tests first."""
        files = [file for file in self.files if self.is_data(file)]
        return sorted(files, key=lambda file: not re.search(r"(?i)example|test|sample|demo", file))

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        named = defaultdict(list)
        for file in self.files:
            named[posixpath.basename(file)].append(file)
        return dict(named)

    def is_data(self, file: str) -> bool:
        return not _NOT_DATA.search(file)

    def has(self, folder: str, name: str) -> bool:
        """Is there such a file or folder, seen from `folder` and inside the repository?"""
        path = posixpath.normpath(posixpath.join(folder, name))
        return bool(name) and not path.startswith(("/", "..")) and os.path.exists(self.root / path)

    def folder_assumed(self, file: str, literals: Iterable[str]) -> str | None:
        """The folder from which the texts in a program's code name the most files, if they name any."""
        texts = [text[:300] for text in literals]
        words = {word for text in texts for word in text.split()[:6]}
        words = {word for word in words if _PATH.fullmatch(word) or (word in self.by_name and self.is_data(word))}
        words.discard(posixpath.basename(file))
        own = posixpath.dirname(file)
        words |= {match[1] for text in texts if (match := _IN_A_FOLDER.match(text))}
        counts = {folder: sum(self.has(folder, word) for word in words) for folder in (own, "")}
        best = max(counts, key=counts.__getitem__)
        return best if counts[best] else None

    def size(self, file: str) -> int:
        return (self.root / file).lstat().st_size

    def text(self, file: str, limit: int = MAX_TEXT_BYTES) -> str:
        try:
            with open_inside([self.root], file) as stream:
                return decode_text(stream.read(limit))
        except OSError:
            return ""
