"""Passwords and tokens that a bundle would give away. A finding names its place, and never its value."""

import re
from collections.abc import Collection, Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from toolrosella.errors import ToolRosellaError
from toolrosella.text import clean
from toolrosella.toolkit.folder import Toolkit

_MOST_READ = 32 << 20
_SHOWN = 10
_PASSWORD = r"(?:pass(?:word|wd|phrase)|(?:db|user|ftp|smtp|sql)_?(?:pass|pwd)|secret)"
_KEY = r"(?:token|(?:api|access|secret|private|licen[cs]e)[_.-]?key)"
_ASSIGNED = r"""\\?["']?\]?(?:: ?str)? *(?:=|:|<-) *\\?["']"""  # a notebook has a backslash before each quote
_QUOTED, _BARE = r"""[^\s"'\\]""", r"""[^\s"'\\,;()\[]"""
_LIKE_A_KEY = r"(?=[\w.+/=-]{0,80}\d)(?=[\w.+/=-]{0,80}[a-z])[\w.+/=-]{12,}"
# The first group of each is the value.
_ANYWHERE = [
    re.compile(rf"""{_PASSWORD}{_ASSIGNED}({_QUOTED}{{4,}})\\?["']""", re.I),
    re.compile(rf"""{_KEY}{_ASSIGNED}({_LIKE_A_KEY})""", re.I),
    re.compile(rf"(?:PASSW(?:OR)?D|DB_PASS|SECRET)=({_BARE}{{4,}})(?:\s|$)"),
    re.compile(rf"(?:TOKEN|_KEY)=((?i:{_LIKE_A_KEY}))"),
    re.compile(r"://[\w.%+-]{0,80}:([^\s/@\"']{3,200})@\w"),
    re.compile(r"\b(A[KS]IA[0-9A-Z]{16}|AIza[\w-]{35}|(?:gh[pousr]|hf|github_pat)_[A-Za-z0-9]{22}\w{8,})\b"),
    re.compile(r"\b((?:glpat|sk|xox[abprs]|pypi)-(?=[\w-]{0,80}[A-Z])(?=[\w-]{0,80}\d)[\w-]{20,})"),
    re.compile(r"PRIVATE KEY-----(?:\s|\\n)+([\w+/]{40})"),
]
_IN_SETTINGS = [
    re.compile(rf"{_PASSWORD} *[:=] *({_BARE}{{4,}}) *\r?$", re.I | re.M),
    re.compile(rf"{_KEY} *[:=] *({_LIKE_A_KEY})", re.I),
]
# Each pattern needs one of these, and looking for them spares most data the patterns.
_SIGNS = (
    "pass", "pwd", "secret", "token", "key", "://",
    "akia", "asia", "aiza", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "hf_", "_pat_", "glpat-", "sk-", "xox", "pypi-",
)  # fmt: skip
_SETTINGS_FILE = (".yml", ".yaml", ".ini", ".cfg", ".conf", ".properties")
_SECRET_VARIABLE = re.compile(r"(?i)(?:^|_)(?:KEY|AUTH|PASS|PWD|CREDENTIALS?)$|APIKEY|TOKEN$|SECRET|PASSW")
_PLACEHOLDER = re.compile(
    r"(?i)[$<{%*./~].*|.*(?:your|example|xxx|placeholder|dummy|change_?me).*"
    r"|(?:my_?)?(?:pass(?:word|wd)?|pwd|secret|token|test|none|null|true|false|bar)\W*"
)


def refuse_leaks(toolkit: Toolkit, files: Mapping[str, Path], harmless: Collection[str]) -> None:
    """`harmless` are patterns for the files and variables that the user vouches for."""
    found = [
        f"{name}{place}"
        for name, place in _findings(toolkit, files)
        if not any(name == pattern or fnmatchcase(name, pattern) for pattern in harmless)
    ]
    if found:
        more = f" and {len(found) - _SHOWN} more" if len(found) > _SHOWN else ""
        raise ToolRosellaError(
            clean(
                f"The bundle would give away what looks like a password or token: {', '.join(found[:_SHOWN])}{more}.",
                1500,
            ),
            f"Take it out of the source or of {toolkit.hints_file}, and convert again, passing it with --secret NAME. "
            "If it is no secret, export with --not-secret FILE (or VARIABLE).",
        )


def line_of_secret_in(file: Path) -> int:
    """Counted from 1, or 0 if there is none."""
    with file.open("rb") as opened:
        content = opened.read(_MOST_READ)
    patterns = _ANYWHERE + (_IN_SETTINGS if file.name.endswith(_SETTINGS_FILE) else [])
    return 0 if b"\0" in content else _line_of_secret(content.decode("latin-1"), patterns)


def secret_variables(variables: Mapping[str, str]) -> Iterator[str]:
    for name, value in variables.items():
        is_named_so = _SECRET_VARIABLE.search(name) and len(value) >= 4 and not _PLACEHOLDER.fullmatch(value)
        if is_named_so or _line_of_secret(value, _ANYWHERE):
            yield name


def _findings(toolkit: Toolkit, files: Mapping[str, Path]) -> Iterator[tuple[str, str]]:
    hints = toolkit.hints()
    yield from ((name, " (under `env` in the hints)") for name in secret_variables(hints.env))
    codes = [*(each.code for each in hints.examples), *(f"{each.code}\n{each.example}" for each in hints.functions)]
    if any(_line_of_secret(code, _ANYWHERE) for code in codes):
        yield "hints.toml", " (in an example)"
    # A package's files are published already. The other folders of a bundle are made from these.
    tops = () if toolkit.manifest.source.kind in ("pypi", "conda") else ("source/", "files/")
    for name in (name for name in files if name.startswith(tops)):
        if line := line_of_secret_in(files[name]):
            yield name.removeprefix("source/"), f" (line {line})"


def _line_of_secret(text: str, patterns: list[re.Pattern[str]]) -> int:
    """Counted from 1, or 0 if there is none."""
    lowered = text.lower()
    if not any(sign in lowered for sign in _SIGNS):
        return 0
    matches = (match for pattern in patterns for match in pattern.finditer(text))
    first = next((match for match in matches if not _PLACEHOLDER.fullmatch(match[1])), None)
    return text.count("\n", 0, first.start()) + 1 if first else 0
