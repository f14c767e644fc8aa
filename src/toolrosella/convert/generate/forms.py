"""The forms that each parameter takes, and the plainest JSON that means an argument. See docs/guest-protocol.md."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from toolrosella.convert.generate.matching import Subject, Subjects
from toolrosella.guests.protocol.readings import first_reading
from toolrosella.toolkit.model import Json, JsonObject

Takes = dict[str, list[str]]
UNKNOWN = "object"  # among declared forms: a part of the declaration was not understood

_OWN_FORMS = {type(None): "null", bool: "bool", int: "int", float: "float", str: "str", list: "list", dict: "dict"}
_ONLY_FLOAT = re.compile(r"float( \| None)?|(\w+\.)?Optional\[float\]")
_NUMERIC_CONTAINERS = frozenset({"array", "series", "table"})
# Kinds that `takes` can imply whatever files exist where the call is made.
_IMPLIED = ("array", "series", "table", "tuple", "set", "datetime", "timestamp", "date", "times", "enum", "path")


def form_of(value: Json) -> str:
    return _OWN_FORMS.get(type(value), UNKNOWN)


def setups_of(subjects: Subjects) -> dict[Subject | None, list[JsonObject]]:
    """The arguments of the calls that lead up to samples. Only a few calls of each target become samples themselves."""
    found: dict[Subject | None, list[JsonObject]] = {}
    for step in (step for subject in subjects.all for sample in subject.samples for step in sample.steps[:-1]):
        found.setdefault(subjects.at(step.tool), []).append(step.args)
    return found


def takes_of_all(subjects: Subjects) -> dict[Subject, Takes]:
    """Several tools may be one piece of code, as a class method is that many classes inherit.

    One that no evidence calls takes the arrays and tables that the others were seen to take.
    """
    setups = setups_of(subjects)
    takes = {subject: takes_of(subject, setups.get(subject, ())) for subject in subjects.all}
    shown = {_code_of(each): takes[each] for each in reversed(subjects.all) if each.samples and each.symbol.line}
    for subject in (each for each in subjects.all if not each.samples):
        for name, forms in shown.get(_code_of(subject), {}).items():
            if containers := [form for form in forms if form in _NUMERIC_CONTAINERS]:
                takes[subject][name] = list(dict.fromkeys([*containers, *takes[subject].get(name, ())]))
    return takes


def _code_of(subject: Subject) -> tuple[object, ...]:
    symbol = subject.symbol
    return symbol.file, symbol.line, *(parameter.name for parameter in symbol.parameters)


def takes_of(subject: Subject, setups: Iterable[JsonObject] = ()) -> Takes:
    """What the evidence shows, the most frequent first, then what is declared."""
    seen: dict[str, Counter[str]] = {}
    for sample in subject.samples:
        for name, forms in sample.forms.items():
            seen.setdefault(name, Counter()).update(forms)
    declared = {parameter.name: parameter.takes for parameter in subject.symbol.parameters}
    merged = {name: _merged(seen.get(name), declared.get(name, [])) for name in declared | seen if name != "self"}
    for name, value in (pair for args in setups for pair in args.items()):
        if merged.get(name) and type(value) in (int, float, bool) and form_of(value) not in merged[name]:
            merged[name].append(form_of(value))
    for parameter in subject.symbol.parameters:
        if _ONLY_FLOAT.fullmatch(parameter.annotation) and "int" in merged.get(parameter.name, ()):
            merged[parameter.name].append("float:declared")  # its authors' whole numbers do not make it an integer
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
    """Exact by construction: the worker's own reading of the result must be the value that was recorded."""
    if not forms or not isinstance(value, list | dict):
        return value
    bare = _without_kinds(value)
    if bare == value:
        return value
    outermost = [value.get("value")] if isinstance(value, dict) and value.get("$kind") in _IMPLIED else []
    return next((plain for plain in (bare, *outermost) if first_reading(plain, forms) == value), value)


def _without_kinds(value: Json) -> Json:
    if isinstance(value, dict) and value.get("$kind") in _IMPLIED:
        return _without_kinds(value.get("value"))
    return [_without_kinds(item) for item in value] if isinstance(value, list) else value
