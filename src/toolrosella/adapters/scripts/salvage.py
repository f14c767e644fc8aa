"""A module with a slip in one function, kept importable for the sake of its others."""

import re

from toolrosella.adapters.scripts.documents import syntax_error
from toolrosella.toolkit.findings import AUTHORS_SLIP

MAX_SLIPS = 5
# Errors in every version of Python, as opposed to syntax that is newer than this interpreter's.
_SLIP = re.compile(
    r"line (\d+): (unexpected indent|unindent does not|expected an indented|expected ':'|.* never closed)"
)
_TOP_LEVEL = re.compile(r"[^\s#)\]}'\"]")


def salvaged(text: str) -> tuple[str, dict[str, str]]:
    """The text with each such function raising its error, and those errors by name. Unchanged if that is not enough."""
    lines = text.split("\n")
    slips: dict[str, str] = {}
    while (error := syntax_error("\n".join(lines))) and len(slips) < MAX_SLIPS:
        slip = _SLIP.match(error)
        starts = [at for at, line in enumerate(lines) if _TOP_LEVEL.match(line)]
        start = max((at for at in starts if slip and at < int(slip[1])), default=None)
        defined = re.match(r"def (\w+)", lines[start]) if start is not None else None
        if start is None or defined is None or defined[1] in slips:
            break
        end = min((at for at in starts if at > start), default=len(lines))
        slips[defined[1]] = error
        message = f"{defined[1]} {AUTHORS_SLIP} ({error})."
        stub = f"def {defined[1]}(*args, **kwargs): raise SyntaxError({message!r})"
        lines[start:end] = [stub, *(f"# {line}".rstrip() for line in lines[start + 1 : end])]
    return (text, {}) if error else ("\n".join(lines), slips)
