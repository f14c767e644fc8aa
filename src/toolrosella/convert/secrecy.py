"""Keeping the values of named secrets out of a toolkit, which may be shared."""

import os
from collections.abc import Iterable
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from toolrosella.evidence.model import Observation
from toolrosella.sandbox import files
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import Problem

SHORTEST = 6  # a shorter value is a setting, and would match by chance
_MOST_SEARCHED = 64 << 20


def without_secrets(context: Context, seen: Observation) -> Observation:
    """Drop each call and example file that holds one as it stands. An encoded copy is not recognised."""
    secrets = _values(context.secrets)
    if not secrets:
        return seen
    for path in files.regular_files(context.toolkit.files):
        with suppress(OSError):
            content = files.read_inside([context.toolkit.files], path, _MOST_SEARCHED)
            if any(os.fsencode(value) in content for value in secrets.values()):
                path.unlink()
    kept, problems = [], [_scrubbed(problem, secrets) for problem in seen.problems]
    for sample in seen.samples:
        if name := secret_in(sample, context.secrets):
            message = f"A call of {sample.target} was not recorded, since it holds the value of {name}."
            problems.append(Problem(stage="observe", message=message, where=sample.origin.file))
        else:
            kept.append(sample)
    return replace(seen, samples=kept, problems=problems)


def secret_in(value: object, names: Iterable[str]) -> str:
    """The name of a secret whose value shows in this one, if any does."""
    secrets = _values(names)
    encoded = msgspec.json.encode(value) if secrets else b""
    return next((name for name, secret in secrets.items() if msgspec.json.encode(secret)[1:-1] in encoded), "")


def _values(names: Iterable[str]) -> dict[str, str]:
    return {name: value for name in names if len(value := os.environ.get(name, "")) >= SHORTEST}


def _scrubbed(problem: Problem, secrets: dict[str, str]) -> Problem:
    for name, value in secrets.items():
        message, log = (text.replace(value, f"${name}") for text in (problem.message, problem.log))
        problem = replace(problem, message=message, log=log)
    return problem
