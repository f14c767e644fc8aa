"""Paths on the authors' own machine that lead into their copy of the repository."""

import posixpath
import re
from collections.abc import Iterable

from toolrosella import rules

_START = rules.group("scripts", "paths")["elsewhere"].pattern
_ELSEWHERE = re.compile(
    rf"""(?<![\w'"])r?(?P<quote>['"])(?P<path>(?:{_START}|https://raw\.githubusercontent\.com/)[^'"\n{{}}%*]*)(?P=quote)"""
)


class Mover:
    def __init__(self, files: Iterable[str], repository: str) -> None:
        self._repository = re.compile(rf"(?i){re.escape(repository)}(-master|-main)?")
        self._cloning = re.compile(rf"(?im)^!\s*git clone +\S+/{re.escape(repository)}(\.git)?/? *$")
        parts = (file.split("/") for file in files)
        self._places = {"/".join(each[:depth]) for each in parts for depth in range(len(each) + 1)}

    def moved(self, file: str, code: str) -> str:
        """The code, with each such path relative to the file's own folder. A notebook need then not clone it."""

        def replacement(match: re.Match[str]) -> str:
            place = self._place_of(match["path"])
            if place is None or match["quote"] in place:
                return match[0]
            path = posixpath.relpath(f"/{place}", f"/{posixpath.dirname(file)}")
            ending = "/" if match["path"].endswith(("/", "\\")) else ""
            return f"{match['quote']}{path}{ending}{match['quote']}"

        return _ELSEWHERE.sub(replacement, self._cloning.sub(r"# \g<0>", code))

    def _place_of(self, path: str) -> str | None:
        """A file that merely has the same name may hold other data, so the path must name the repository."""
        parts = [part for part in re.split(r"[\\/]+", path) if part]
        branch = path.startswith("https:")
        tails = (
            "/".join(parts[at + 1 + branch :]) for at, part in enumerate(parts) if self._repository.fullmatch(part)
        )
        return next((tail for tail in tails if tail in self._places), None)


def has_foreign_paths(code: str) -> bool:
    return bool(_ELSEWHERE.search(code.replace('\\"', '"')))


def is_foreign(path: str) -> bool:
    return bool(re.match(_START, path))
