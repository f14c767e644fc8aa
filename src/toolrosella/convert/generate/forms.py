"""The forms that each parameter takes, and the plainest JSON that means an argument. See docs/guest-protocol.md."""

from collections import Counter
from collections.abc import Mapping

from toolrosella.convert.generate.matching import Subject
from toolrosella.toolkit.model import Json, JsonObject

Takes = dict[str, list[str]]
UNKNOWN = "object"  # among declared forms: a part of the declaration was not understood

_OWN_FORMS = {type(None): "null", bool: "bool", int: "int", float: "float", str: "str", list: "list", dict: "dict"}
_SCALARS = frozenset({"null", "bool", "int", "float"})
_NUMERIC_CONTAINERS = frozenset({"array", "series", "table"})
# For plain JSON of each form: the kinds that it can stand for, and the forms that could not claim it instead.
_STANDS_FOR = {
    "list": (frozenset({"array", "series", "table", "tuple", "set"}), _SCALARS | {"str", "path", "dict", "function"}),
    "str": (frozenset({"datetime", "date", "table"}), _SCALARS | {"list", "dict", "tuple", "set"}),
}


def form_of(value: Json) -> str:
    return _OWN_FORMS.get(type(value), UNKNOWN)


def takes_of(subject: Subject) -> Takes:
    """What the evidence shows, the most frequent first, then what is declared."""
    seen: dict[str, Counter[str]] = {}
    for sample in subject.samples:
        for name, forms in sample.forms.items():
            seen.setdefault(name, Counter()).update(forms)
    declared = {parameter.name: parameter.takes for parameter in subject.symbol.parameters}
    merged = {name: _merged(seen.get(name), declared.get(name, [])) for name in declared | seen if name != "self"}
    return {name: forms for name, forms in merged.items() if forms}


def _merged(seen: Counter[str] | None, declared: list[str]) -> list[str]:
    if not seen:
        return [form for form in declared if form != UNKNOWN]
    forms = [form for form, _ in seen.most_common()]
    # Authors write "list" for what they always pass as an array, and a real list then breaks their arithmetic.
    if _NUMERIC_CONTAINERS.intersection(seen) and not _NUMERIC_CONTAINERS.intersection(declared):
        declared = [form for form in declared if form.partition(":")[0] != "list"]
    return [form for form in dict.fromkeys(forms + declared) if form != UNKNOWN]


def simplified(args: JsonObject, takes: Mapping[str, list[str]], spread: str = "") -> JsonObject:
    """Without each `$kind` that `takes` implies. `spread` names the parameter whose forms are those of its items."""
    plain = {}
    for name, value in args.items():
        forms = takes.get(name, [])
        is_spread = name == spread and isinstance(value, list)
        plain[name] = [_plainest(item, forms) for item in value] if is_spread else _plainest(value, forms)
    return plain


def _plainest(value: Json, forms: list[str]) -> Json:
    if not isinstance(value, dict) or value.keys() != {"$kind", "value"}:
        return value
    inner = value["value"]
    own = form_of(inner)
    if own not in _STANDS_FOR or any(form.partition(":")[0] == own for form in forms):
        return value
    kinds, bystanders = _STANDS_FOR[own]
    chosen = next((form for form in forms if form.partition(":")[0] not in bystanders), None)
    return inner if chosen in kinds and chosen == value["$kind"] else value
