"""Word lists, signs in logs and tuned values, as TOML files beside this one.

A rule is a table with a `reason`, and a `value`, a `pattern` or both. A pattern comes with an `example` that it must be
the first of its group to find, and may have a `counterexample`; tests/rules runs them. Where one reason serves a whole
group, the group has it.
"""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Rule:
    reason: str
    value: Any = None
    pattern: str = ""
    example: str = ""
    counterexample: str = ""

    def search(self, text: str) -> re.Match[str] | None:
        return re.search(self.pattern, text)


@cache
def data(file: str) -> dict[str, Any]:
    return tomllib.loads((FOLDER / f"{file}.toml").read_text(encoding="utf-8"))


@cache
def group(file: str, name: str) -> Mapping[str, Rule]:
    """The rules under `[name]`, in their order."""
    entries = dict(data(file)[name])
    shared = {"reason": entries.pop("reason")} if "reason" in entries else {}
    return {key: Rule(**shared | entry) for key, entry in entries.items()}


def values(file: str, name: str) -> dict[str, Any]:
    return {key: rule.value for key, rule in group(file, name).items()}


def matching(file: str, name: str, text: str) -> list[str]:
    """The keys of the rules whose patterns are found in the text."""
    return [key for key, rule in group(file, name).items() if rule.pattern and rule.search(text)]
