"""Relative paths that were written where a backslash parts folders, or where letter case does not count."""

import fnmatch
import re
from collections import defaultdict
from collections.abc import Iterable

_STRING = re.compile(
    r"""(?s:(\"\"\"|''').*?\1)|#.*|(?P<prefix>\b[rRfFuU]{1,2})?(?P<quote>['"])(?P<text>(?:\\.|(?!(?P=quote)).)*)(?P=quote)"""
)
_TAKES_A_FOLDER = re.compile(
    r"(?i)((path\.join|file\.path)\(.*|\b(listdir|scandir|walk|chdir|Path|isdir|exists|list\.files|dir|setwd)\( *"
    r"|(dir|folder|path)\w* *(=|<-) *|/ *)$"
)
_ESCAPE = re.compile(r"(?<!\\)(\\\\)*\\[abfnrtvxuUN0-7'\"]")
_PATH = re.compile(r"[\w .{}%*/\\-]{1,300}")
_MAKES = re.compile(
    r"""open\(.*['"][wax][bt+]*['"]|\b(mkdir|makedirs|dir\.create|to_(csv|pickle|excel|json)|(gg)?save\w*|write[\w.]*)\("""
)


class Respeller:
    def __init__(self, files: Iterable[str]) -> None:
        self._inside: dict[str, set[str]] = defaultdict(set)  # the name of a folder -> what those of that name hold
        self._spellings: dict[str, set[str]] = defaultdict(set)
        for file in files:
            parts = file.split("/")
            for parent, name in zip(["", *parts], parts, strict=False):
                self._inside[parent].add(name)
                self._spellings[name.lower()].add(name)

    def respelled(self, code: str) -> str:
        """A name that the code itself creates stays, since it may be meant as a second one."""
        writing = (line for line in code.split("\n") if _MAKES.search(line))
        made = {match["text"] for line in writing for match in _STRING.finditer(line)}

        def replacement(match: re.Match[str]) -> str:
            text, prefix = match["text"], match["prefix"] or ""
            is_raw = "r" in prefix.lower()
            if not _PATH.fullmatch(text or "") or (not is_raw and _ESCAPE.search(text)):
                return match[0]
            before = code[code.rfind("\n", 0, match.start()) + 1 : match.start()][-200:]
            parts = re.split(r"\\{1,2}|/", text)
            if len(parts) == 1 and (text in made or not ("." in text or _TAKES_A_FOLDER.search(before))):
                return match[0]
            found = self._path(parts, made)
            is_same = found == parts and "\\" not in text
            return match[0] if not found or is_same else f"{prefix}{match['quote']}{'/'.join(found)}{match['quote']}"

        return _STRING.sub(replacement, code)

    def _path(self, parts: list[str], made: set[str]) -> list[str] | None:
        """None unless it starts with something that the repository has."""
        first = next((at for at, part in enumerate(parts) if part not in ("", ".", "..")), None)
        if first is None or parts[first] in made:
            return None
        known = self._spellings.get(parts[first].lower(), set())
        if not known and "*" not in parts[first]:
            return None
        found = parts[:first]
        for part in parts[first:]:
            everywhere = {name for names in self._inside.values() for name in names} if "*" in part else known
            found.append(_spelled(part, everywhere if len(found) == first else self._inside.get(found[-1], set())))
        is_a_path = found[first] in self._inside or (first == len(parts) - 1 and (known or len(parts) == 1))
        return found if is_a_path else None


def _spelled(part: str, names: set[str]) -> str:
    if "*" in part and "[" not in part and re.search(r"\.\w+$", part) and not fnmatch.filter(names, part):
        either = re.sub(r"\{.*?\}|%\w|([A-Za-z])", _in_either_case, part)
        return either if fnmatch.filter(names, either) else part
    alike = [name for name in names if name.lower() == part.lower()]
    return alike[0] if len(alike) == 1 else part


def _in_either_case(match: re.Match[str]) -> str:
    return f"[{match[1].lower()}{match[1].upper()}]" if match[1] else match[0]
