"""One folder of a repository, read tolerantly: a file that is absent or malformed declares nothing."""

import configparser
import json
import posixpath
import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement

from toolrosella.repository.about import read_text
from toolrosella.repository.packaging.requirements import parse_all

MAX_FILES_A_PATTERN = 30
MAX_YAML_BYTES = 256 << 10


@dataclass(frozen=True)
class Files:
    source: Path
    folder: str = ""
    unreadable: set[str] = field(default_factory=set)  # the files that were asked for and are malformed

    def text(self, name: str) -> str:
        return "" if "\0" in name else read_text(self.source, posixpath.join(self.folder, name))

    def matching(self, *patterns: str) -> list[str]:
        root = self.source / self.folder
        found = (path for pattern in patterns for path in sorted(root.glob(pattern))[:MAX_FILES_A_PATTERN])
        return list(dict.fromkeys(path.relative_to(root).as_posix() for path in found))

    def toml(self, name: str) -> dict[str, Any]:
        try:
            return tomllib.loads(self.text(name))
        except (tomllib.TOMLDecodeError, RecursionError):
            return self._malformed(name)

    def yaml(self, name: str) -> Any:
        return load_yaml(self.text(name)) or self._malformed(name)

    def json(self, name: str) -> Any:
        try:
            return json.loads(self.text(name))
        except (ValueError, RecursionError):
            return self._malformed(name)

    def ini(self, name: str) -> dict[str, dict[str, str]]:
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        parser.optionxform = str  # type: ignore[assignment,method-assign]
        try:
            parser.read_string(self.text(name))
        except configparser.Error:
            return self._malformed(name)
        return {section: dict(parser[section]) for section in parser.sections()}

    def requirements(self, name: str, seen: set[str] | None = None) -> list[Requirement]:
        """A requirements file, with those that it includes. Its options, such as other indexes, are not obeyed."""
        seen = set() if seen is None else seen
        name = posixpath.normpath(name)
        if name in seen or len(seen) >= MAX_FILES_A_PATTERN:
            return []
        seen.add(name)
        lines = [line.strip() for line in self.text(name).replace("\\\n", " ").splitlines()]
        found = parse_all(lines)
        for words in (line.split() for line in lines):
            if len(words) > 1 and words[0] in ("-r", "--requirement"):
                found += self.requirements(posixpath.join(posixpath.dirname(name), words[1]), seen)
        return found

    def _malformed(self, name: str) -> dict[str, Any]:
        if re.search(r"(?m)^[ \t]*[^#\s]", self.text(name)):
            self.unreadable.add(posixpath.join(self.folder, name))
        return {}


def load_yaml(text: str) -> Any:
    """Nothing but text, lists and dictionaries, so that `python: 3.10` stays "3.10"."""
    import yaml

    try:
        return yaml.load(text.expandtabs(2), yaml.BaseLoader) if len(text) <= MAX_YAML_BYTES else {}
    except (yaml.YAMLError, RecursionError):
        return {}
