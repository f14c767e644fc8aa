"""Paths on the authors' own machine, led to the same files in the repository."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable

_ELSEWHERE = re.compile(
    r"""(?P<lead>chdir\( *)?(?<![\w'"])r?(?P<quote>['"])"""
    r"""(?P<path>(?:/(?:home|Users|content|mnt|media|scratch|data|kaggle|Volumes|root|local)/|~/|[A-Za-z]:[\\/]"""
    r"""|\.\./input/|https://raw\.githubusercontent\.com/)[^'"\n{}%*]*)(?P=quote)"""
)


class Mover:
    def __init__(self, files: Iterable[str], repository: str) -> None:
        self._repository = repository.lower()
        self._by_name: dict[str, set[str]] = defaultdict(set)
        for file in files:
            parts = file.split("/")
            for depth, name in enumerate(parts, 1):
                self._by_name[name].add("/".join(parts[:depth]))

    def moved(self, file: str, code: str) -> str:
        """The code, with each such path relative to the file's own folder. One that is ambiguous stays."""

        def replacement(match: re.Match[str]) -> str:
            place = self._place_of(match["path"]) or (posixpath.dirname(file) or "." if match["lead"] else None)
            if place is None or match["quote"] in place:
                return match[0]
            path = posixpath.relpath(f"/{place}", f"/{posixpath.dirname(file)}")
            ending = "/" * match["path"].endswith(("/", "\\"))
            return f"{match['lead'] or ''}{match['quote']}{path}{ending}{match['quote']}"

        return _ELSEWHERE.sub(replacement, code)

    def _place_of(self, path: str) -> str | None:
        parts = [part for part in re.split(r"[\\/]+", path) if part]
        if path.startswith("https:"):  # only a link to this very repository
            is_own = len(parts) > 5 and parts[3].lower() == self._repository
            return next((each for each in self._by_name.get(parts[-1], ()) if is_own and path.endswith(each)), None)
        if parts[-1].lower() == self._repository:
            return "."
        whole = "/" + "/".join(parts)
        places = self._by_name.get(parts[-1], set()) if len(parts) > 2 or "." in parts[-1] else set()
        fitting = [place for place in places if whole.endswith(f"/{place}")]
        is_one_file = len(places) == 1 and "." in parts[-1]
        return max(fitting, key=len) if fitting else min(places) if is_one_file else None


def has_foreign_paths(code: str) -> bool:
    return bool(_ELSEWHERE.search(code.replace('\\"', '"')))
