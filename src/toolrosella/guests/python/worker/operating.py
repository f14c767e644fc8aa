"""The `operate` request."""

import operator
from typing import Any, Callable, Dict, List

from ...protocol.readings import first_reading
from ...protocol.values import is_reference
from .. import parts, reach
from ..faults import FAILED, Fault, attempt, brief, choices
from ..iterators import Tapes, is_iterator
from ..values import Decoder, forms_of
from ..values.containers import hashable
from ..values.viewing import about_number
from .reply_parts import ReplyParts
from .signatures import applied

OPERATORS = sorted(set(operator.__all__) - {"attrgetter", "itemgetter", "methodcaller", "call"})
CONVERSIONS: Dict[str, Callable[..., Any]] = {
    each.__name__: each
    for each in (len, list, str, float, int, bool, complex, repr, tuple, set, dict, sorted, round, iter, sum, min, max)
}
SYNONYMS = {"and": "and_", "or": "or_", "not": "not_", "is": "is_"}
_KEPT_FORMS = ("array", "quantity", "datetime", "date", "enum")
_ON_THE_OBJECT_ITSELF = ("getitem", "next", "setattr", "delattr", "getattr", "len", "list", "tuple", "is_", "is_not")


def operate(args: Dict[str, Any], decoder: Decoder, outcome: ReplyParts) -> Any:
    name, given = args.get("op"), args.get("args")
    name = SYNONYMS.get(name, name) if isinstance(name, str) else ""
    function = _function(name, decoder.tapes)
    if not isinstance(given, list) or not given:
        raise Fault("`args` must be a list of the operands, in order.")
    first = decoder.whole(given[0]) if name in _ON_THE_OBJECT_ITSELF else decoder.decode(given[0])
    if name == "setattr" and len(given) == 3:
        given = _like_its_present_value(first, given, outcome)
    operands = [reach.allowed(each) for each in [first, *decoder.items(given[1:])]]
    if name in ("getitem", "setitem", "delitem", "contains") and len(operands) > 1 and isinstance(first, dict):
        operands[1] = hashable(operands[1])
    keywords = decoder.decode(args.get("kwargs") or {})
    if keywords and (name != "call" or not isinstance(keywords, dict)):
        raise Fault("`kwargs` is an object, and only `call` takes it.")
    result = reach.allowed(outcome.run(lambda: function(*operands, **keywords), {"args": operands}))
    if name == "setattr" and isinstance(operands[2], (int, float, str)):
        stored = about_number(attempt(reach.attribute, first, operands[1]))
        outcome.about = stored and "{} is now the {}".format(operands[1], stored)
    return result


def _like_its_present_value(holder: Any, given: List[Any], outcome: ReplyParts) -> List[Any]:
    """An attribute that holds an array, a quantity, a time or a member shows what plain JSON for it means."""
    if not isinstance(given[2], (str, list)) or is_reference(given[2]):
        return given
    present = attempt(reach.attribute, holder, given[1])
    forms = [] if present is FAILED else forms_of(present)
    new = first_reading(given[2], forms) if forms and forms[0].partition(":")[0] in _KEPT_FORMS else given[2]
    if new != given[2]:
        given = outcome.read_as["args"] = [given[0], given[1], new]
    return given


def _function(name: str, tapes: Tapes) -> Callable[..., Any]:
    special: Dict[str, Callable[..., Any]] = {
        "call": lambda function, *args, **kwargs: applied(reach.check_callable(function), args, kwargs),
        "getitem": lambda value, key: parts.item(value, key, tapes),
        "getattr": lambda value, name: reach.attribute(value, _text(name)),
        "next": lambda iterator: tapes.of(iterator).next(),
        "setattr": _set_attribute,
        "delattr": _delete_attribute,
    }
    if name in special:
        return special[name]
    if name in ("len", "list", "tuple"):
        return lambda value: CONVERSIONS[name](_whole(value, name, tapes))
    if name in CONVERSIONS or name in OPERATORS:
        return CONVERSIONS.get(name) or getattr(operator, name)
    raise Fault(
        "There is no operator {}.{}".format(brief(name), choices(name, [*special, *CONVERSIONS, *OPERATORS], 99))
    )


def _whole(value: Any, name: str, tapes: Tapes) -> Any:
    if not is_iterator(value) or (name == "len" and hasattr(value, "__len__")):
        return value
    tape = tapes.of(value)
    items: List[Any] = tape.read(None)
    return items[tape.cursor :]


def _text(name: Any) -> str:
    if not isinstance(name, str):
        raise Fault("An attribute's name must be text.")
    return name


def _set_attribute(value: Any, name: str, new: Any) -> None:
    reach.check_attribute(value, _text(name))
    setattr(value, name, new)


def _delete_attribute(value: Any, name: str) -> None:
    reach.check_attribute(value, _text(name))
    delattr(value, name)
