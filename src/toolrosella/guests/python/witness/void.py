"""Results that prove nothing, however faithfully they are reproduced. What a result says in words, the host judges."""

import dis
import inspect
import re
from typing import Any, Dict, List

from ...protocol.words import ABOUT_A_VALUE

_PREDICATE = re.compile(r"(is|has|are|can|contains|check)(_|[A-Z]|$)")
_WORD = re.compile(r"[^\W_]+")


def why_void(result: Any, value: Any, given: Dict[str, Any], function: Any) -> str:
    """For a call that changed and wrote nothing. `value` and `given` are the digests of its result and arguments."""
    if result is None:
        return "it returned None"
    if isinstance(result, BaseException) or result is NotImplemented or _is_own_sentinel(result, function):
        return "it returned a failure value"
    if not says_something(value):
        return "its result is empty or opaque"
    if any(value == argument and type(value) is type(argument) for argument in given.values()):
        return "its result is one of its arguments"
    return ""


def says_something(value: Any) -> bool:
    if isinstance(value, list):
        return any(map(says_something, value))
    if not isinstance(value, dict):
        return value is not None and value != ""
    if value == {"float": "nan"} or 0 in (value.get("shape") or ()) or value.get("size") == 0:
        return False
    return any(says_something(item) for key, item in value.items() if key not in ABOUT_A_VALUE)


def is_a_report(printed: str, given: List[str], function: Any) -> bool:
    """Whether it printed something that it worked out: more than its own fixed words, and the texts it was given."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    fixed = [each for each in code.co_consts if isinstance(each, str) and each != function.__doc__] if code else []
    return not set(_WORD.findall(printed)) <= set(_WORD.findall(" ".join(fixed + given)))


def _is_own_sentinel(result: Any, function: Any) -> bool:
    """A zero, False or negative number that the function returns as a literal, where it otherwise computes."""
    if type(result) not in (int, float, bool) or result > 0 or function is None:
        return False
    code = getattr(inspect.unwrap(function), "__code__", None)
    if code is None or (result is False and _PREDICATE.match(code.co_name)):
        return False
    returned = _returned_values(code)
    return _COMPUTED in returned and any(type(value) is type(result) and value == result for value in returned)


_COMPUTED = object()


def _returned_values(code: Any) -> List[Any]:
    instructions = list(dis.get_instructions(code))
    values = [step.argval for step in instructions if step.opname == "RETURN_CONST"]
    for before, step in zip(instructions, instructions[1:]):
        if step.opname == "RETURN_VALUE":
            values.append(before.argval if before.opname in ("LOAD_CONST", "LOAD_SMALL_INT") else _COMPUTED)
    return values
