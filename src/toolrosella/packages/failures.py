"""What kind of failure a log or an exception shows, in any language."""

import json
import re
from typing import cast

from toolrosella import rules
from toolrosella.packages.system import missing_from_system
from toolrosella.text import clean
from toolrosella.toolkit.findings import FailureKind, Problem, StageError

MAX_TEXT = 200_000

_TELLING = re.compile(r"error|fatal|not found|no such|cannot|could not|failed|unable", re.IGNORECASE)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def classify(text: str) -> FailureKind:
    """The kind of failure that foreign code reported. Only installers know that an index is unreachable."""
    text, kinds = text[-MAX_TEXT:], rules.group("failures", "kinds")
    return cast(FailureKind, next((kind for kind, rule in kinds.items() if rule.search(text)), "other"))


def advice(kind: FailureKind, log: str = "") -> str:
    """What a user can try for a failure of this kind. With its log, a missing system package is named."""
    if kind == "system_library" and (missing := missing_from_system(log)):
        debian, conda = " ".join(one.debian for one in missing), [one.conda for one in missing]
        return f"Install {debian} (Debian's name), or take conda-forge's by a hint: conda = {json.dumps(conda)}."
    return str((rules.values("failures", "kinds") | rules.values("failures", "other_kinds")).get(kind, ""))


def telling_lines(log: str, count: int = 12) -> str:
    """The few lines of a long log that say what went wrong: its complaints, and its end."""
    lines = [line.rstrip() for line in _COLOUR.sub("", log[-MAX_TEXT:]).splitlines() if line.strip()]
    start_of_end = max(0, len(lines) - count // 2)
    complaints = list(dict.fromkeys(line for line in lines[:start_of_end] if _TELLING.search(line)))
    kept = complaints[-(count - count // 2) :] + lines[start_of_end:] if len(lines) > count else lines
    return "\n".join(clean(line, 400) for line in kept)


def failure(kind: FailureKind, message: str, log: str = "", *, where: str = "", hint: str = "") -> StageError:
    """The error that ends the environment stage, with the usual advice unless `hint` has better."""
    problem = Problem(
        stage="environment",
        kind=kind,
        message=message,
        where=where,
        log=telling_lines(log),
        hint=hint or advice(kind, log),
    )
    return StageError(problem)
