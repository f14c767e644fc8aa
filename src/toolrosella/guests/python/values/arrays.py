"""NumPy's arrays, scalars, dtypes and masked arrays."""

import io
import sys
from typing import Any, Dict, List, Optional

from ...protocol import records
from ...protocol.columns import READER_OPTIONS, Table
from ...protocol.table_forms import likeness
from ...protocol.values import Json, Spec, are_records, by_column, is_reference, tagged
from ..faults import Fault, brief, choices
from . import columns
from .containers import as_tuples, encode_items
from .decoding import Decoder
from .encoding import MAX_INLINE_ITEMS, Encoder
from .kinds import NotEncodable, decodes, encodes, optional, required, script_helpers, spells, views
from .spelling import Speller
from .viewing import Viewer

_INFERRED = ("float64", "int64", "bool")
_MOST_SEARCHED = 10_000_000


@decodes("array", "dtype", "shape", "type", *READER_OPTIONS)
def decode_array(spec: Spec, decoder: Decoder) -> Any:
    """Lists, where the toolkit has no NumPy."""
    numpy, value = optional("numpy"), spec["value"]
    dtype = _decode_dtype({"value": spec["dtype"]}, decoder) if numpy and "dtype" in spec else None
    content = value if isinstance(value, str) and not is_reference(value) else decoder.decode(value)
    if isinstance(content, str):
        found = _from_file(content, spec, decoder, numpy)
    else:
        records.refuse_file_options(spec)
        found = _from_members(_chosen(content, spec.get("column")), spec, dtype, numpy)
    if numpy is None:
        return _as_floats(found) if spec.get("dtype") == "float64" else found
    found = found if dtype is None else found.astype(dtype, copy=False)
    found = found.reshape(spec["shape"]) if "shape" in spec else found
    return found.view({"matrix": numpy.matrix, "recarray": numpy.recarray}[spec["type"]]) if "type" in spec else found


def _has_gaps(spec: Spec) -> bool:
    value = spec["value"]
    return (
        "dtype" not in spec
        and isinstance(value, list)
        and None in value
        and not any(isinstance(item, str) for item in value)
    )


@spells("array")
def _spell_array(spec: Spec, speller: Speller) -> str:
    if "type" in spec:
        plain = speller.as_kind("array", {key: item for key, item in spec.items() if key != "type"})
        return f"{plain}.view({speller.script.symbol('numpy.' + spec['type'])})"
    value, column = spec["value"], spec.get("column")
    if isinstance(value, str):
        source = _spell_file(spec, speller)
    elif isinstance(column, list):
        source = f"[list(row) for row in zip(*map({speller.as_kind('columns', spec)}.get, {column!r}))]"
    elif column is not None:
        source = f"{speller.as_kind('columns', spec)}[{column!r}]"
    elif are_records(value):
        source = (
            f"[row[0] if len(row) == 1 else list(row) for row in zip(*{speller.as_kind('columns', spec)}.values())]"
        )
    else:
        source = speller.of(["NaN" if item is None else item for item in value] if _has_gaps(spec) else value)
    if not speller.has_numpy:
        return source
    if not isinstance(value, str) or "dtype" in spec:
        dtype = spec.get("dtype") or ("datetime64" if spec.get("dates") else None)
        source = speller.call("numpy.array", source, dtype=dtype)
    return f"{source}.reshape({spec['shape']})" if "shape" in spec else source


def spell_members(value: Json, speller: Speller) -> str:
    """What an array is made from."""
    return _spell_file({"value": value}, speller) if isinstance(value, str) else speller.of(value)


def _spell_file(spec: Spec, speller: Speller) -> str:
    if speller.has_numpy and _is_plain_npy(spec["value"], spec):
        source = speller.call("numpy.load", repr(spec["value"]))
        return f"{speller.script.helper('as_floats')}({source})" if likeness(speller.takes, "array").floats else source
    table = speller.table(spec, "array")
    first, is_flat = table.data[0], len(table.data) == 1 and not isinstance(spec.get("column"), list)
    if not speller.has_numpy:
        return speller.named(spec, columns.spell_cells(_as_lists(table, is_flat), speller))
    if not is_flat:
        stacked = "".join(f"    {columns.spell_column(each, speller)},\n" for each in table.data)
        return speller.named(spec, speller.call("numpy.column_stack", f"[\n{stacked}]"))
    source = columns.spell_column(first, speller)
    source += ".astype(str)" if first.type == "text" and not first.missing else ""
    return speller.named(spec, source if table.shape is None else f"{source}.reshape({table.shape})")


def _is_plain_npy(path: str, spec: Spec) -> bool:
    return path.lower().endswith(".npy") and not set(spec).intersection(READER_OPTIONS)


def _as_floats(members: Any) -> Any:
    if isinstance(members, list):
        return [_as_floats(member) for member in members]
    return float(members) if type(members) is int else members


def _chosen(content: Any, column: Json) -> Any:
    """Records and objects of columns are tables too."""
    if isinstance(content, list) and content and all(isinstance(row, dict) for row in content):
        content = by_column(content)
    if isinstance(content, dict):
        for name in [] if column is None else column if isinstance(column, list) else [column]:
            if name not in content:
                raise Fault("There is no column {}.{}".format(brief(name), choices(str(name), map(str, content))))
        if column is not None and not isinstance(column, list):
            return content[column]
        return [list(row) for row in zip(*[content[name] for name in column or content])]
    if column is None:
        return content
    return [row[column] for row in content] if isinstance(content, list) else content[column]


def _from_members(content: Any, spec: Spec, dtype: Any, numpy: Any) -> Any:
    if numpy is None:
        return content
    if spec.get("dates") is True and dtype is None:
        dtype = numpy.dtype("datetime64")
    has_objects = dtype is None and isinstance(content, list) and not all(map(_is_numeric, set(map(type, content))))
    # NumPy would take a sequence record apart, and strip a quantity of its unit.
    if has_objects or (dtype is not None and dtype.kind == "O" and "shape" in spec):
        found = numpy.empty(len(content), object)
        for place, item in enumerate(content):
            found[place] = item
        return found
    found = numpy.array(content, dtype)
    if dtype is None and found.dtype.kind in "OU" and isinstance(content, list):
        cells = numpy.array(content, object)
        classes = set(map(type, cells.flat))
        if type(None) in classes and classes <= {int, float, type(None)}:
            return numpy.array(content, float)
        return found if all(issubclass(cls, str) for cls in classes) else cells  # NumPy would turn numbers into text
    return found


def _is_numeric(cls: type) -> bool:
    return cls.__module__.partition(".")[0] in ("builtins", "numpy", "pandas", "array", "torch") or issubclass(
        cls, (float, int, tuple)
    )


def _from_file(path: str, spec: Spec, decoder: Decoder, numpy: Any) -> Any:
    if numpy and _is_plain_npy(path, spec):
        found = numpy.load(io.BytesIO(decoder.read(path)) if decoder.archive else path, allow_pickle=False)
        return found.astype(float) if found.dtype.kind in "iu" and wants_floats(spec, decoder) else found
    table = columns.read(path, spec, decoder, "array")
    chosen = table.data
    is_flat = len(chosen) == 1 and not isinstance(spec.get("column"), list)
    if numpy is None:
        return _as_lists(table, is_flat)
    if is_flat:
        found = chosen[0].as_array(numpy)
        found = found.astype(str) if chosen[0].type == "text" and not chosen[0].missing else found
        return found.reshape(table.shape) if table.shape is not None else found
    kinds = {column.type if column.type in ("text", "datetime", "duration") else "number" for column in chosen}
    if len(kinds) > 1 and "dtype" not in spec:
        names = ", ".join("{} ({})".format(column.name, column.type) for column in chosen[:30])
        message = (
            '{} mixes numbers with other columns: {}. Choose with {{"$kind": "array", "value": ..., "column": ...}}.'
        )
        raise Fault(message.format(path, names))
    return numpy.column_stack([column.as_array(numpy) for column in chosen])


def wants_floats(spec: Spec, decoder: Decoder) -> bool:
    return "dtype" not in spec and decoder.archive is None and likeness(decoder.takes, "array").floats


def _as_lists(table: Table, is_flat: bool) -> List[Any]:
    if not is_flat:
        return [list(row) for row in zip(*[each.as_list() for each in table.data])]
    members = table.data[0].as_list()
    for size in reversed((table.shape or [])[1:]):
        members = [members[start : start + size] for start in range(0, len(members), size or 1)]
    return members


def _forms(value: Any) -> List[str]:
    detail = {"f": "float", "i": "int", "u": "int"}.get(value.dtype.kind)
    return ["array", "array:" + detail] if detail else ["array"]


@encodes(_forms, "numpy.ndarray", "numpy.matrix", "numpy.recarray", "numpy.memmap")
def encode_array(value: Any, encoder: Encoder) -> Spec:
    numpy = sys.modules["numpy"]
    name = type(value).__name__ if type(value).__name__ in ("matrix", "recarray") else None
    value, dtype = numpy.asarray(value), value.dtype
    if dtype.kind == "O":
        return tagged("array", encode_items(value.flat, encoder), dtype="object", shape=list(value.shape), type=name)
    members = _members(value, encoder) if 0 < value.size <= MAX_INLINE_ITEMS and dtype.isnative else None
    if members is None:
        buffer = io.BytesIO()
        numpy.save(buffer, value, allow_pickle=False)
        return encoder.in_file(tagged("array", None, type=name), "array.npy", buffer.getvalue())
    is_inferred = dtype.name in _INFERRED and value.ndim
    spelling = dtype.str if dtype.kind in "US" else dtype.name
    return tagged(
        "array", members, dtype=None if is_inferred else spelling, shape=None if value.ndim else [], type=name
    )


def _members(value: Any, encoder: Encoder) -> Optional[Json]:
    """None where JSON cannot hold them."""
    dtype, value = value.dtype, value.reshape(value.shape or (1,))
    if dtype.kind in "mM":
        return encoder.encode(value.astype(str if dtype.kind == "M" else "int64").tolist())
    is_exact = dtype.kind in "biuUS" or (dtype.kind, dtype.itemsize) in (
        ("f", 2),
        ("f", 4),
        ("f", 8),
        ("c", 8),
        ("c", 16),
    )
    return encoder.encode(value.tolist()) if is_exact else None


@decodes("scalar", "dtype")
def _decode_scalar(spec: Spec, decoder: Decoder) -> Any:
    return required("numpy", "scalar").array(decoder.decode(spec["value"]), spec.get("dtype"))[()]


@spells("scalar")
def _spell_scalar(spec: Spec, speller: Speller) -> str:
    return speller.call("numpy.array", speller.of(spec["value"]), dtype=spec.get("dtype")) + "[()]"


def _scalar_forms(value: Any) -> List[str]:
    forms = {"b": "bool", "i": "int", "u": "int", "f": "float", "c": "complex", "U": "str", "M": "datetime"}
    return [forms.get(value.dtype.kind, "object")]


@encodes(_scalar_forms, "numpy.generic+")
def _encode_scalar(value: Any, encoder: Encoder) -> Json:
    members = _members(sys.modules["numpy"].asarray(value), encoder)
    if members is None:
        raise NotEncodable("a scalar that JSON cannot hold")
    return tagged("scalar", members[0], dtype=value.dtype.str if value.dtype.kind in "US" else value.dtype.name)


@views("numpy.generic")
def _view_scalar(value: Any, viewer: Viewer) -> Json:
    if value.dtype.kind in "mM":
        return None if str(value) == "NaT" else viewer.text(str(value))
    if value.dtype.names:
        return viewer.view({name: value[name] for name in value.dtype.names})
    if value.dtype.kind == "c":
        return viewer.box(value, {"real": viewer.number(float(value.real)), "imag": viewer.number(float(value.imag))})
    if value.dtype.kind == "f" and value.dtype.itemsize > 8:
        return viewer.long_number(value)
    return viewer.view(float(value) if value.dtype.kind == "f" else value.item())


@views("numpy.ndarray")
def view_array(value: Any, viewer: Viewer) -> Json:
    """A masked member is null."""
    content = members_shown(value, viewer)
    is_cut = viewer.width is not None and any(size > _width(viewer, value.ndim) for size in value.shape)
    if not is_cut and value.dtype.kind != "c":
        return content
    return viewer.box(value, content, is_cut, shape=list(value.shape), dtype=str(value.dtype), **_extremes(value))


def _extremes(value: Any) -> Dict[str, Json]:
    """A preview shows the start, and what is wanted of a spectrum or an image is mostly its peak or its range."""
    numpy = sys.modules["numpy"]
    is_plain = type(value) is numpy.ndarray and value.dtype.kind in "iuf" and value.itemsize <= 8
    if not is_plain or not 0 < value.size <= _MOST_SEARCHED or not numpy.isfinite(value).all():
        return {}
    found = {}
    for name, flat in (("min", value.argmin()), ("max", value.argmax())):
        at = numpy.unravel_index(flat, value.shape)
        found[name] = {"at": int(flat) if value.ndim == 1 else list(map(int, at)), "value": value[at].item()}
    return found


def members_shown(value: Any, viewer: Viewer) -> Json:
    numpy = sys.modules["numpy"]
    value = value if hasattr(type(value), "filled") and hasattr(value, "mask") else numpy.asarray(value)
    if viewer.width is None:
        viewer.expect(value.size)
    elif any(size > _width(viewer, value.ndim) for size in value.shape):
        viewer.is_plain, viewer.is_truncated = False, True
        value = value[(slice(_width(viewer, value.ndim)),) * value.ndim]
    if value.dtype.kind in "mM":
        return _nested(numpy.where(numpy.isnat(value), None, value.astype(str)).tolist(), value.ndim, viewer)
    if value.dtype.names:
        rows = [dict(zip(value.dtype.names, row)) for row in value.ravel().tolist()]
        return _nested(numpy.array(rows, object).reshape(value.shape).tolist(), value.ndim, viewer)
    return _nested(value.tolist(), value.ndim, viewer)


def _width(viewer: Viewer, dimensions: int) -> int:
    return -(-(viewer.width or 0) // max(dimensions, 1))


def _nested(members: Any, dimensions: int, viewer: Viewer) -> Json:
    if dimensions:
        viewer.spend(2)
        return [_nested(member, dimensions - 1, viewer) for member in members]
    if type(members) is complex:
        return {"real": viewer.number(members.real), "imag": viewer.number(members.imag)}
    return viewer.view(members)


@decodes("masked", "mask", "fill_value")
def _decode_masked(spec: Spec, decoder: Decoder) -> Any:
    masked = required("numpy.ma", "masked")
    data = decode_array({"value": spec["value"]}, decoder)
    if "mask" not in spec:
        return masked.masked_invalid(data)
    return masked.array(data, mask=decoder.decode(spec["mask"]), fill_value=decoder.decode(spec.get("fill_value")))


@spells("masked")
def _spell_masked(spec: Spec, speller: Speller) -> str:
    data = spell_members(spec["value"], speller)
    if "mask" not in spec:
        return speller.call("numpy.ma.masked_invalid", data)
    return speller.call("numpy.ma.array", data, mask=spec["mask"], fill_value=spec.get("fill_value"))


@encodes(_forms, "numpy.MaskedArray")
def _encode_masked(value: Any, encoder: Encoder) -> Json:
    masked = sys.modules["numpy"].ma
    mask = False if value.mask is masked.nomask else encode_array(value.mask, encoder)
    is_default = value.dtype.names or value.fill_value == masked.array(value.data).fill_value
    fill_value = None if is_default else encoder.encode(value.fill_value)
    return tagged("masked", encoder.encode(value.data), mask=mask, fill_value=fill_value)


@decodes("dtype")
def _decode_dtype(spec: Spec, decoder: Decoder) -> Any:
    value = decoder.decode(spec["value"])
    return required("numpy", "dtype").dtype([tuple(field) for field in value] if isinstance(value, list) else value)


@spells("dtype")
def _spell_dtype(spec: Spec, speller: Speller) -> str:
    value = spec["value"]
    return speller.call(
        "numpy.dtype", speller.of([as_tuples(each) for each in value] if isinstance(value, list) else value)
    )


@encodes("dtype", "numpy.dtype+")
def _encode_dtype(value: Any, encoder: Encoder) -> Json:
    for spelling in (value.name, value.str, value.descr):
        if _is_spelled(value, spelling):
            return tagged("dtype", [encoder.encode(list(field)) for field in spelling] if value.names else spelling)
    raise NotEncodable("a dtype that has no name")


def _is_spelled(dtype: Any, spelling: Any) -> bool:
    try:
        return bool(sys.modules["numpy"].dtype(spelling) == dtype)
    except TypeError:
        return False


@views("numpy.dtype")
def _view_dtype(value: Any, viewer: Viewer) -> Json:
    return viewer.box(value, viewer.cut(str(value)))


script_helpers(r"""
def as_floats(array):
    return array.astype(float) if array.dtype.kind in "iu" else array
""")
