"""What plain JSON means for a parameter, given the forms that the parameter is known to take.

A reading is the same argument with its `$kind` spelled out, so the worker and the script renderer decide alike.
"""

import os
import re
from typing import Any, Callable, Dict, Iterator, List, NamedTuple, Optional, Sequence

from .forms import MAKERS
from .notation import amount, is_clock, is_duration, is_moment, is_table_name
from .values import NOT_FINITE, Json, are_records, is_reference, is_tagged, tagged

_OWN_FORMS = {
    str: ("str", "path"),
    list: ("list",),
    dict: ("dict",),
    int: ("int", "float", "complex"),
    float: ("float", "complex"),
}
_TIME_CLASS = re.compile(r"Time$|Date|Epoch|Timestamp|Instant")
_QUANTITY_CLASS = re.compile(r"Quantity|Angle$|itude$|Distance$")
_TABLE_CLASS = re.compile(r"Table$|DataFrame$|TimeSeries$")
_COLLECTION_CLASS = re.compile(r"Graph$|Matrix$|Array$|Vector$|Tensor$|List$|Set$|Dist$")
_IMAGES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif")
_WHOLE = re.compile(r"-?(0|[1-9]\d{0,17})\Z")


class Interpretation(NamedTuple):
    argument: Json
    # Words of which a library's error must have one, for this to be suggested. None: any error is reason enough.
    cues: Optional[Sequence[str]] = ()
    quoted: str = ""  # an error of any kind that holds this text is about this very value


def first_reading(value: Json, takes: Sequence[str]) -> Json:
    """The value itself if its own form is listed; else the first listed form that can be made from it."""
    if is_reference(value):
        return _adapted(value, takes) if is_tagged(value) else value
    kind = type(value)
    if kind is str and value in NOT_FINITE:
        return tagged("str", value) if "str" in takes and "float" not in takes else value
    if kind not in _OWN_FORMS or not takes:
        return value
    if not has_own_form(value, takes):
        made = (_made(value, form, takes) for form in _in_order(value, takes) if _is_sure(value, form))
        return next((each for each in made if each is not None), value)
    if kind is list:
        return _each(value, details(takes, "list"))
    if kind is str and "path:pathlib" in takes and "str" not in takes:
        return tagged("path", value)
    if kind is dict and details(takes, "dict") == ["int"] and value and all(map(_WHOLE.match, value)):
        return tagged("dict", [[int(key), item] for key, item in value.items()])
    return value


def has_own_form(value: Json, takes: Sequence[str]) -> bool:
    own = _OWN_FORMS.get(type(value))
    return own is None or any(form.partition(":")[0] in own for form in takes)


def later_readings(value: Json, takes: Sequence[str], first: Json) -> Iterator[Interpretation]:
    """What else it may mean, for when the library rejects the first reading."""
    if is_reference(value):
        yield from _of_reference(value, takes)
        return
    if type(value) not in _OWN_FORMS:
        return
    is_table = _is_table_file(value) and os.path.isfile(value)
    seen = [first]
    for form in [*_in_order(value, takes), *_guesses(value)]:
        made = None if form.startswith(("file:w", "file:a")) else _made(value, form, takes)
        if made is not None and made not in seen and (not form.startswith("file") or os.path.isfile(value)):
            seen.append(made)
            is_likely = is_table and form in ("table", "array", "series")
            quoted = str(value) if form in ("tuple", "datetime", "quantity") and not is_tagged(first) else ""
            yield Interpretation(made, None if is_likely else _cues(value, form, takes, first), quoted)
    if first != value and type(value) in (str, list, dict):
        yield Interpretation(tagged(type(value).__name__, value), ("",))


def _cues(value: Json, form: str, takes: Sequence[str], first: Json) -> Sequence[str]:
    """An error must name what was wanted; or what was given, where the reading cannot give nonsense."""
    base, _, detail = form.partition(":")
    given = type(value).__name__
    if base == "class" and not has_own_form(value, takes):
        return ("",)
    wanted = _CUES.get(base, [detail.rpartition(".")[2] if base == "class" else base])
    lacking = ["has no attribute" if is_tagged(first) else "'{}' object has no attribute".format(given)]
    if form in takes or base in ("array", "table", "quantity", "datetime", "times", "file"):
        return [*wanted, *lacking, "'{}'".format(given), "not " + given, "got " + given]
    return [*wanted, *lacking] if base in ("path", "series") else wanted


_CUES = {
    "array": ["array", "sequence by non-int", "list indices"],
    "table": ["DataFrame"],
    "times": ["DatetimeIndex"],
    "quantity": ["quantity", "unit"],
    "datetime": ["datetime", "Timestamp"],
    "tuple": ["tuple", "unhashable"],
    "list": ["tuple", "unhashable"],
    "set": ["'set'", "a set"],
    "int": ["integer", "'int'", "be int", "an int"],
}


def details(takes: Sequence[str], base: str) -> List[str]:
    return [form[len(base) + 1 :] for form in takes if form.startswith(base + ":")]


def _each(items: List[Json], takes: Sequence[str]) -> List[Json]:
    if not takes or set(takes) <= {"int", "float", "bool", "null"}:
        return items
    return [first_reading(item, takes) for item in items]


def _is_table_file(value: Json) -> bool:
    return isinstance(value, str) and is_table_name(value)


def _in_order(value: Json, takes: Sequence[str]) -> List[str]:
    """A table's file or its records have named columns, which an array would lose."""
    is_named = isinstance(value, dict) or are_records(value)
    if is_named or (_is_table_file(value) and not value.endswith(".npy")):
        return sorted(takes, key=lambda form: form != "table")
    if isinstance(value, list) and "array" in takes:
        return sorted(takes, key=lambda form: form in ("series", "table", "labelled", "sparse", "index"))
    if isinstance(value, str) and not os.path.isfile(value):
        return sorted(takes, key=lambda form: form in ("file", "file:rb"))
    return sorted(takes, key=lambda form: form.startswith(("file:w", "file:a")))


def _is_sure(value: Json, form: str) -> bool:
    """Libraries often accept a name or a number where their examples show only objects, so most classes wait."""
    if form.startswith("class:"):
        if isinstance(value, str):
            pairs = ((is_moment, _TIME_CLASS), (amount, _QUANTITY_CLASS), (is_table_name, _TABLE_CLASS))
            return any(fits(value) and name.search(form) for fits, name in pairs)
        if isinstance(value, list):
            is_data = not any(map(is_reference, value))
            return is_data and bool(_COLLECTION_CLASS.search(form) or _TABLE_CLASS.search(form))
        return isinstance(value, dict) and not _COLLECTION_CLASS.search(form)
    if isinstance(value, (int, float)):
        return form in ("decimal", "fraction") or form.startswith(("enum:", "random"))
    return form != "dtype" and not (isinstance(value, list) and form.startswith("enum:"))


def _guesses(value: Json) -> List[str]:
    if isinstance(value, str):
        forms = ["table", "array"] if is_table_name(value) else []
        return forms + ["datetime", "datetime:pandas", "quantity", "path:pathlib", "file", "bytes"]
    if isinstance(value, list):
        return ["table"] if are_records(value) else ["times", "array", "series", "tuple", "list:tuple", "set"]
    return ["table"] if isinstance(value, dict) else ["int"]


def _made(value: Json, form: str, takes: Sequence[str]) -> Json:
    """The value as this form, or None if it cannot be one."""
    base, _, detail = form.partition(":")
    if base == "enum" and not isinstance(value, (dict, float)):
        return _of_class("enum", value, detail)
    if base == "class":
        if isinstance(value, dict) and _COLLECTION_CLASS.search(detail):
            return _of_class(
                "object", tagged("dict", value), detail
            )  # its members, and not its constructor's arguments
        is_table = _TABLE_CLASS.search(detail) and (not isinstance(value, str) or is_table_name(value))
        return _of_class("object", tagged("columns", value) if is_table else value, detail)
    return _FROM_JSON[type(value)](value, base, detail, takes)


def _of_class(kind: str, value: Json, path: str) -> Json:
    return dict(tagged(kind, value), **{"class": path})


def _from_text(text: str, base: str, detail: str, takes: Sequence[str]) -> Json:
    if base == "array" and text.lower().endswith(_IMAGES):
        return tagged("array", tagged("image", text))
    if base in ("array", "series", "table", "times", "labelled") and is_table_name(text):
        return _array(text, takes) if base == "array" else tagged(base, text)
    if base == "datetime" and is_moment(text):
        return tagged("timestamp" if detail or "datetime:pandas" in takes else "datetime", text)
    if base == "file":
        return tagged("stringio", text) if "\n" in text else tagged("file", text, mode=detail or None)
    if base == "path":
        return tagged("path", text) if detail else None
    fits = _TEXTS.get(base)
    return tagged(base, text) if fits and fits(text) else None


_TEXTS: Dict[str, Callable[[str], Any]] = {
    "date": lambda text: is_moment(text) and len(text) == 10,
    "times": is_moment,
    "time": is_clock,
    "timedelta": is_duration,
    "quantity": lambda text: amount(text) and not is_moment(text),
    "decimal": re.compile(r"[-+]?[\d.]+(e[-+]?\d+)?\Z", re.I).match,
    "fraction": re.compile(r"[-+]?[\d.]+(/\d+)?\Z").match,
    "complex": re.compile(r"[-+\d. e]+[ij]\Z").match,
    "image": lambda text: text.lower().endswith(_IMAGES),
    "dataset": lambda text: text.endswith((".nc", ".nc4")),
    **dict.fromkeys(("bytes", "unit", "dtype", "pattern", "timezone"), bool),
}


def _from_list(items: List[Json], base: str, detail: str, takes: Sequence[str]) -> Json:
    if base in ("tuple", "set"):
        return tagged(base, _each(items, details(takes, base)))
    if base == "list":
        return _each(items, [detail]) if detail else None
    if base == "times":
        return tagged(base, items) if items and all(map(is_moment, items)) else None
    if base == "array":
        return _array(items, takes)
    if base in ("series", "index") and any(isinstance(item, list) for item in items):
        return None
    if base == "quantity":
        amounts = [amount(item) if isinstance(item, str) else None for item in items]
        units = {each and each[1] for each in amounts}
        numbers = [each[0] for each in amounts if each]
        return tagged(base, numbers, unit=units.pop()) if len(units) == 1 and numbers else None
    return tagged(base, items) if base in ("series", "table", "labelled", "sparse", "index") else None


def _array(value: Json, takes: Sequence[str]) -> Json:
    """Clients write 1.0 as 1, and an array of whole numbers would cut off what is later stored in it."""
    seen = details(takes, "array")
    tensor = _tensor(value, takes) if "float" not in seen else None
    if tensor:
        return tensor
    return tagged("array", value, dtype="float64" if seen == ["float"] and _is_whole(value) else None)


def _tensor(value: Json, takes: Sequence[str]) -> Json:
    """In the library and the precision that the examples show, or None if they show no tensor."""
    seen = details(takes, "array")
    library = next((each for each in seen if each in MAKERS), None)
    if library is None:
        return None
    members = [each[len("tensor-") :] for each in seen if each.startswith("tensor-")]
    if members and "other" not in members and not is_reference(value):
        value = tagged("array", value, dtype=members[0])
    return tagged("tensor", value, library=None if library == "torch" else library)


def _is_whole(value: Json) -> bool:
    return type(value) is int or (isinstance(value, list) and bool(value) and all(map(_is_whole, value)))


def _from_object(content: Dict[str, Json], base: str, detail: str, takes: Sequence[str]) -> Json:
    if base == "quantity" and set(content) == {"value", "unit"}:
        return tagged(base, content["value"], unit=content["unit"])
    if base == "complex" and set(content) == {"real", "imag"}:
        return tagged(base, content)
    if base == "table" and all(isinstance(item, (list, dict)) or is_reference(item) for item in content.values()):
        return tagged(base, content)
    return tagged(base, content) if base in ("series", "timedelta") else None


def _from_number(number: float, base: str, detail: str, takes: Sequence[str]) -> Json:
    if base == "int":
        return tagged(base, number) if isinstance(number, float) and number.is_integer() else None
    if base == "random":
        return tagged(base, number) if isinstance(number, int) else None
    if base == "array":
        return tagged(base, [number])
    return tagged(base, number) if base in ("decimal", "fraction") else None


_FROM_JSON: Dict[type, Callable[[Any, str, str, Sequence[str]], Json]] = {
    str: _from_text,
    list: _from_list,
    dict: _from_object,
    int: _from_number,
    float: _from_number,
}


def _adapted(spec: Json, takes: Sequence[str]) -> Json:
    """A kind that is said outright still comes in the library's own class."""
    kind = spec["$kind"]
    if kind == "datetime" and "times" in takes and (isinstance(spec.get("value"), list) or kind not in takes):
        return dict(spec, **{"$kind": "times"})
    if kind == "datetime" and isinstance(spec.get("value"), list):
        return spec
    if kind in takes or kind not in ("datetime", "table", "array", "series"):
        return spec
    if kind in ("array", "series"):
        return tagged("times", spec) if "times" in takes and spec.get("dates") and "list" not in takes else spec
    name = _TIME_CLASS if kind == "datetime" else _TABLE_CLASS
    path = next(filter(name.search, details(takes, "class")), None)
    if path is None:
        return spec
    return _of_class("object", dict(spec, **{"$kind": "columns"}) if kind == "table" else spec, path)


def _of_reference(value: Json, takes: Sequence[str]) -> Iterator[Interpretation]:
    kind = value["$kind"] if is_tagged(value) else ""
    if kind == "datetime":
        yield Interpretation(dict(value, **{"$kind": "timestamp"}), ("datetime", "Timestamp"))
    if kind == "array":
        yield Interpretation(dict(value, **{"$kind": "series"}), ("'numpy.ndarray' object has no", "Series"))
        tensor = _tensor(value, takes)
        if tensor:
            yield Interpretation(tensor, ("Tensor", "ndarray"))
    if kind in ("array", "series"):
        yield Interpretation(tagged("list", value), ("list", "truth value"))
    if kind in ("series", "table", "part", ""):
        yield Interpretation(
            tagged("array", value), ("'list' object", "'Series' object", "'DataFrame' object", "MultiIndex")
        )
    if kind in ("datetime", "quantity", "array", "table", "series"):
        for path in details(takes, "class")[:2]:
            yield Interpretation(_of_class("object", value, path), (path.rpartition(".")[2], "has no attribute"))
