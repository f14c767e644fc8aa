"""Tables that are given as plain JSON. The worker and the script renderer both read them through this."""

from typing import Dict, List, Optional, Sequence

from . import table_forms
from .notation import is_moment
from .values import Json, Spec, are_records, by_column, is_reference, tagged

_FOR_FILES = ("sheet", "header", "skip", "keep", "separator", "decimal", "encoding", "missing", "types", "date_format")


def refuse_file_options(spec: Spec) -> None:
    for key in _FOR_FILES:
        if key in spec:
            raise ValueError(
                '"{}" is for reading a file. Leave it out, and give the values as they are meant'.format(key)
            )


def as_in_examples(spec: Spec, takes: Sequence[str], shape: str) -> Spec:
    """With the index, the dates and the floats that the authors' tables have in this place."""
    like, content = table_forms.likeness(takes, shape), _by_column(spec["value"])
    if content is None or "columns" in spec or not (like.levels or like.columns):
        return spec
    found = dict(spec)
    if "index" not in spec:
        names = [name for name in content if name != spec.get("column")]
        labels = table_forms.row_labels(like, names, lambda name: _kind(content[name]), [])
        found.update({"index": labels} if labels else {})
    dates = [name for name in content if like.kind(name) == "time" and _kind(content[name]) == "time"]
    found.update({"dates": dates} if dates and "dates" not in spec else {})
    floats = {name for name in content if like.kind(name) == "float"}
    floats |= {name for name, kind in like.levels if kind == "float"}
    found["value"] = {name: _as_floats(values) if name in floats else values for name, values in content.items()}
    return found


def spelled_out(spec: Spec, takes: Sequence[str]) -> Optional[Spec]:
    """The same in kinds that need no reader: its labels as a list, and its dates as times. None if it has neither."""
    found = as_in_examples(spec, takes, "table")
    labels, dates = found.get("index") if "index" not in spec else None, found.get("dates")
    dates = dates if isinstance(dates, list) else []
    if found is spec or not (labels or dates):
        return None
    content = dict(found["value"])
    index = {"index": [str(each) for each in content.pop(labels[0])]} if labels else {}
    for name in set(map(str, dates)).intersection(content):
        content[name] = tagged("datetime", content[name])
    return dict({key: item for key, item in spec.items() if key != "dates"}, value=content, **index)


def _by_column(value: Json) -> Optional[Dict[str, List[Json]]]:
    if are_records(value):
        return by_column(value)
    is_object = type(value) is dict and not is_reference(value) and set(value) != {"columns", "index", "data"}
    return value if is_object and all(type(each) is list for each in value.values()) else None


def _kind(values: List[Json]) -> str:
    classes = set(map(type, values))
    if classes - {type(None)} == {str} and all(each is None or is_moment(each) for each in values):
        return "time"
    if classes == {str}:
        return "key" if len(set(values)) == len(values) else "text"
    return "int" if classes == {int} and len(set(values)) == len(values) else "float"


def _as_floats(values: List[Json]) -> List[Json]:
    return [float(each) if type(each) is int and abs(each) <= 2**53 else each for each in values]
