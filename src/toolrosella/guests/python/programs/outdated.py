"""Calls that a toolkit made by release 0.1.0 would answer wrongly. Its receipts still replay."""

from typing import Any, Dict

from ...protocol.failure import Failure

Json = Dict[str, Any]

ADVICE = "This toolkit was made by an earlier release. Convert its source again."


def check(binding: Json, args: Json) -> None:
    for option in binding.get("arguments", ()):
        if _is_unknown(binding, option, args):
            raise Failure("Outdated", f"What {option['name']} does to its default is not known. {ADVICE}")


def _is_unknown(binding: Json, option: Json, args: Json) -> bool:
    """A switch or list that starts from a default, of which the binding does not say how its flag changes it."""
    if option["name"] not in args or not option.get("default") or "absent" in option or option.get("opposite"):
        return False
    if option.get("repeats"):
        return bool(binding.get("standard"))
    return option.get("count") == 0 and option["default"] is True and not option["name"].startswith("no_")
