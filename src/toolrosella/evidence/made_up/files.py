"""The files that a call may be given, named as the runtime finds them: in the repository, or kept beside it."""

import gzip
import hashlib
import posixpath
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from toolrosella import rules
from toolrosella.evidence.made_up.specimens import same_format, specimen
from toolrosella.repository.files import RepositoryFiles
from toolrosella.repository.names import plain_words

MAX_STAND_IN_BYTES = 20 << 20
_PLAIN_DATA = (".csv", ".tsv", ".txt", ".dat", ".json")


@dataclass(frozen=True)
class InputFiles:
    repository: RepositoryFiles
    kept: Path  # the toolkit's `files`

    def locate(self, word: str, folders: list[str]) -> str:
        """The repository's file or folder that a word names, seen from the first folder that has it."""
        if not word.strip("./"):
            return ""
        for folder in folders:
            if self.repository.has(folder, word):
                return posixpath.normpath(posixpath.join(folder, word)) + ("/" if word.endswith("/") else "")
        return ""

    def exists(self, name: str) -> bool:
        return name in self.repository.data_files or (name.startswith("examples/") and (self.kept / name).is_file())

    def elsewhere(self, word: str) -> str:
        """The repository's data file of that base name, since documents outlive the moves of files."""
        namesakes = self.repository.by_name.get(posixpath.basename(word), [])
        return next((file for file in namesakes if self.repository.is_data(file)), "")

    def stand_ins(self, name: str, about: str = "") -> list[str]:
        """Files of the format that this name shows: the repository's own, then one that is made up."""
        packed = name.endswith(".gz")
        alike = [file for file in self.ranked(f"{name} {about}") if same_format(name, file)]
        found = [file for file in alike if file.endswith(".gz") == packed][:2]
        if (content := specimen(name)) is not None:
            found.append(self.keep(posixpath.basename(name), content))
        return found

    def shipped_for(self, name: str) -> str:
        """The repository's data file of that base name, or else its likeliest of that format."""
        if namesake := self.elsewhere(name):
            return namesake
        is_shipped = any(same_format(name, file) for file in self.repository.data_files[:2000])
        return next((file for file in self.ranked(name) if same_format(name, file)), "") if is_shipped else ""

    def read_by(self, code: str) -> list[str]:
        """The likeliest data files for this code, one of each family such as `run_1`, `run_2`."""
        suffixes = rules.values("made_up", "readers")
        named = tuple(each for key in rules.matching("made_up", "readers", code.lower()) for each in suffixes[key])
        files = [file for file in self.ranked(code) if file.lower().endswith(named + _PLAIN_DATA)]
        families: dict[str, str] = {}
        for file in sorted(files, key=lambda file: not file.lower().endswith(named)):
            families.setdefault(re.sub(r"\d+", "", file), file)
        return list(families.values())

    def ranked(self, about: str) -> list[str]:
        """The data files that are small enough to try, those that share words with `about` first."""
        wanted = set(plain_words(about)) - {"file", "data"}
        return sorted(self._small_files, key=lambda file: -len(wanted.intersection(self._small_files[file])))

    @cached_property
    def _small_files(self) -> dict[str, list[str]]:
        """With the words of their names."""
        files = self.repository.data_files[:2000]
        small = (file for file in files if 0 < self.repository.size(file) <= MAX_STAND_IN_BYTES)
        return {file: plain_words(posixpath.basename(file)) for file in small}

    def keep_text(self, name: str, text: str) -> str:
        content = text.encode()
        return self.keep(posixpath.basename(name), gzip.compress(content, mtime=0) if name.endswith(".gz") else content)

    def keep(self, name: str, content: bytes) -> str:
        relative = f"examples/{hashlib.sha256(content).hexdigest()[:8]}/{name[-100:].lstrip('.') or 'input'}"
        (self.kept / relative).parent.mkdir(parents=True, exist_ok=True)
        (self.kept / relative).write_bytes(content)
        return relative
