"""Requirements, as people write them."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

MAX_REQUIREMENTS = 2000  # a file; a frozen Anaconda has about 500
MAX_LINE = 1000
_EGG = re.compile(r"[#&]egg=([A-Za-z0-9][\w.-]*)")


def name_of(requirement: Requirement) -> str:
    return canonicalize_name(requirement.name)


def parse(line: object) -> Requirement | None:
    """One requirement as people really write it, or None if the line holds none."""
    if not isinstance(line, str) or len(line) > MAX_LINE:
        return None
    text = re.split(r"(?:^|\s)#|\s--?[a-z]", unicodedata.normalize("NFKC", line))[0].strip()
    if (egg := _EGG.search(text)) and "://" in text:
        return parse(f"{egg[1]} @ {text.split()[-1].partition('#')[0]}")
    text = re.sub(r"\s*@\s*file://.*", "", text)  # what `pip freeze` writes in a conda environment
    mended = re.sub(r"(?<![=<>!~])=(?!=)", "==", re.sub(r"(?<==)([\w.*]+)=\w+$", r"\1", text))
    mended = re.sub(r"([<>]=?\s*[\d.]*\d)\.\*", r"\1", mended)
    mended = re.sub(r"^([\w.-]+) +(?=\d[\w.]*$)", r"\1==", mended)  # what `pip list` prints
    for attempt in (text, mended):
        try:
            requirement = Requirement(attempt)
        except (InvalidRequirement, RecursionError):
            continue
        return None if requirement.name.endswith((".txt", ".whl", ".gz", ".zip")) else requirement
    return None


def parse_all(lines: object) -> list[Requirement]:
    """From a list, or from text with a requirement on each line."""
    if isinstance(lines, str):
        lines = lines.splitlines()
    if not isinstance(lines, Iterable):
        return []
    return [requirement for line in list(lines)[:MAX_REQUIREMENTS] if (requirement := parse(line))]


def table(document: Any, *keys: str) -> dict[str, Any]:
    """The table at that path, or an empty one where the file has another shape."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, dict) else {}


def items(value: Any) -> list[Any]:
    return value[:MAX_REQUIREMENTS] if isinstance(value, list) else []
