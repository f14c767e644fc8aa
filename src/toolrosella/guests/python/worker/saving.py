"""A value as a file, in the format of the file's suffix; and as an argument for another worker."""

import collections.abc as abc
import itertools
import json
import os
import sys
from typing import Any, Dict, List, Tuple

from ...protocol.values import Json, tagged
from ...protocol.zones import zone_with
from ..faults import FAILED, Fault, attempt, brief
from ..iterators import is_iterator
from ..values import Decoder, NotEncodable, as_argument, columns
from ..values.kinds import is_a, required
from ..values.tensors import as_numpy
from ..values.times import zone_name
from ..values.viewing import shown
from .figures import figure_of

Columns = List[Tuple[str, Any]]

TABLES = (".csv", ".tsv", ".xlsx", ".parquet")
PICTURES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".pdf", ".svg", ".eps", ".gif", ".webp", ".bmp")
_PLAIN_CLASSES: Tuple[type, ...] = (dict, list, tuple, str, float, int)
MAX_JSON = 1 << 30
_FORMATS = (
    "Tables and arrays are saved as .csv, .tsv, .xlsx, .parquet, .npy or .npz; figures and images as .png, .pdf "
    "or .svg; anything as .json or .txt. For another format, call the library's own writer."
)


def save(value: Any, path: str, decoder: Decoder) -> None:
    """The file appears only once it is whole."""
    if is_iterator(value):
        value = decoder.tapes.of(value).read(None)
    folder, name = os.path.split(os.path.abspath(path))
    os.makedirs(folder, exist_ok=True)
    suffix = os.path.splitext(name)[1].lower()
    if suffix in TABLES and not isinstance(value, (str, bytes)):
        content, timezones = _as_columns(value)
        columns.write(content, path, decoder, timezones)
        return
    draft = os.path.join(folder, ".{}-{}".format(os.getpid(), name))
    try:
        _write(value, draft, suffix, decoder)
        os.replace(draft, path)
    finally:
        if os.path.exists(draft):
            os.unlink(draft)


def _write(value: Any, path: str, suffix: str, decoder: Decoder) -> None:
    if isinstance(value, (bytes, bytearray)):
        _put(path, bytes(value))
    elif suffix in PICTURES and not isinstance(value, str):
        _write_picture(value, path)
    elif suffix in (".npy", ".npz"):
        _write_arrays(value, path, suffix)
    elif suffix == ".nc" and hasattr(value, "to_netcdf"):
        value.to_netcdf(path)
    elif suffix == ".json" and not (isinstance(value, str) and attempt(json.loads, value) is not FAILED):
        _put(path, json.dumps(_content(value, decoder), ensure_ascii=False).encode() + b"\n")
    elif isinstance(value, str):
        _put(path, value.encode())
    elif suffix in (".txt", ".md", ".log"):
        _put(path, _as_text(value).encode())
    else:
        raise Fault("{} cannot be saved as {!r}. {}".format(brief(value).capitalize(), suffix, _FORMATS))


def _put(path: str, data: bytes) -> None:
    with open(path, "wb") as file:
        file.write(data)


def _content(value: Any, decoder: Decoder) -> Json:
    view = shown(value, "", decoder.tapes, MAX_JSON)
    if view.is_plain:
        return view.result
    if view.result.get("truncated"):
        raise Fault("This {} holds objects that JSON cannot. Save a part of it.".format(type(value).__name__))
    return view.result["value"]


def _as_text(value: Any) -> str:
    """NumPy and pandas leave out the middle of what they print."""
    if hasattr(value, "to_string") and is_a(value, "pandas.NDFrame"):
        return str(value.to_string(float_format=str)) + "\n"
    rows = value.tolist() if is_a(value, "numpy.ndarray") else value
    if isinstance(rows, (list, tuple)):
        return "".join((" ".join(map(str, row)) if type(row) in (list, tuple) else str(row)) + "\n" for row in rows)
    return str(rows) + "\n"


def _write_picture(value: Any, path: str) -> None:
    figure = figure_of(value) or (value.figure if is_a(value, "matplotlib.Artist") else None)
    if figure is not None:
        figure.savefig(path, dpi=150, bbox_inches="tight")
    elif is_a(value, "PIL.Image"):
        value.save(path)
    elif getattr(value, "ndim", 0) in (2, 3):
        pixels = as_numpy(value)
        if pixels.dtype.name in ("uint8", "uint16", "bool") or path.lower().endswith((".tif", ".tiff")):
            required("PIL.Image", "image").fromarray(pixels).save(path)
        else:
            required("matplotlib.image", "image").imsave(path, pixels, cmap="gray")
    else:
        raise Fault("{} is not a figure or an image. {}".format(brief(value).capitalize(), _FORMATS))


def _write_arrays(value: Any, path: str, suffix: str) -> None:
    numpy = required("numpy", "array")
    named = value if isinstance(value, abc.Mapping) and suffix == ".npz" else {"array": value}
    arrays = {str(name): as_numpy(each) for name, each in named.items()}
    if any(each.dtype.hasobject or numpy.ma.is_masked(each) for each in arrays.values()):
        raise Fault("{} holds only plain arrays, without objects or masks. Save this as .csv or .json.".format(suffix))
    with open(path, "wb") as file:
        if suffix == ".npy":
            numpy.save(file, numpy.asarray(arrays["array"]))
        else:
            numpy.savez(file, **arrays)


def _as_columns(value: Any) -> Tuple[Columns, Dict[str, str]]:
    if is_a(value, "xarray.DataArray", "xarray.Dataset"):
        value = value.to_dataframe(value.name or "value") if hasattr(value, "name") else value.to_dataframe()
    if is_a(value, "pandas.NDFrame", "pandas.Index"):
        return _frame_columns(value)
    if is_a(value, "astropy.Table", "polars.DataFrame"):
        return [(name, _cells(value[name])) for name in value.columns], {}
    if isinstance(value, abc.Mapping):
        if all(_is_column(each) for each in value.values()):
            return [(str(name), _cells(each)) for name, each in value.items()], {}
        return [("key", list(value)), ("value", list(value.values()))], {}
    if hasattr(value, "dtype") and hasattr(value, "shape"):
        return _array_columns(value), {}
    if not isinstance(value, abc.Iterable):
        raise Fault("{} is not a table. {}".format(brief(value).capitalize(), _FORMATS))
    return _row_columns(list(value)), {}


def _is_column(value: Any) -> bool:
    return isinstance(value, (list, tuple)) or getattr(value, "ndim", 0) == 1


def _cells(values: Any) -> Any:
    return values if type(values).__name__ in ("ndarray", "MaskedArray") else list(values)


def _frame_columns(value: Any, unnamed: str = "index") -> Tuple[Columns, Dict[str, str]]:
    frame = value if hasattr(value, "columns") else value.to_frame()
    index = frame.index
    found = []
    if _has_labels(frame) and not is_a(value, "pandas.Index"):
        found = [(name or unnamed, index.get_level_values(level)) for level, name in enumerate(index.names)]
    found += [(name, frame.iloc[:, place]) for place, name in enumerate(frame.columns)]
    content: Columns = []
    timezones = {}
    for label, column in found:
        name = " ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)
        while name in (each for each, _ in content):
            name += "_"
        if getattr(column.dtype, "tz", None) is not None:
            moments = sys.modules["pandas"].DatetimeIndex(column)
            timezones[name] = _zone_of(moments)
            column = moments.tz_convert(None)
        content.append((name, column.values if type(column.values).__name__ == "ndarray" else column.tolist()))
    return content, timezones


def _has_labels(frame: Any) -> bool:
    index = frame.index
    return index.name is not None or not index.equals(sys.modules["pandas"].RangeIndex(len(index)))


def _zone_of(moments: Any) -> str:
    known = attempt(zone_name, moments.tz)
    name = zone_with(moments.dropna().to_pydatetime()) if known is FAILED else known
    if name is None:
        raise Fault("Its times are in a zone that has no name. Convert them to a named one, such as UTC.")
    return str(name)


def _array_columns(value: Any) -> Columns:
    unit = getattr(value, "unit", None) or getattr(value, "units", None)
    label = " [{}]".format(unit) if unit is not None else ""
    array = as_numpy(value.toarray() if hasattr(value, "toarray") else value)
    array = array if hasattr(array, "mask") else sys.modules["numpy"].asarray(array)
    if array.dtype.names:
        return [(name, array[name]) for name in array.dtype.names]
    if array.ndim > 2:
        raise Fault("A table has two dimensions, and this array has {}. Save it as .npy.".format(array.ndim))
    if array.ndim < 2:
        return [("value" + label, array.reshape(-1))]
    return [("column_{}{}".format(place + 1, label), array[:, place]) for place in range(array.shape[1])]


def _row_columns(rows: List[Any]) -> Columns:
    if rows and all(isinstance(row, abc.Mapping) for row in rows):
        names = dict.fromkeys(name for row in rows for name in row)
        return [(str(name), [row.get(name) for row in rows]) for name in names]
    if rows and all(map(_is_column, rows)):
        labels = itertools.chain(getattr(rows[0], "_fields", ()), ("column_{}".format(n) for n in itertools.count(1)))
        return [(name, list(cells)) for name, cells in zip(labels, itertools.zip_longest(*rows))]
    return [("value", rows)]


def export(value: Any, folder: str, decoder: Decoder) -> Json:
    """Data goes into files under `folder`, in formats that every guest reads where those are exact."""
    os.makedirs(folder, exist_ok=True)
    numbers = itertools.count()

    def store(name: str, data: bytes) -> str:
        path = os.path.join(folder, "{}-{}".format(next(numbers), name))
        _put(path, data)
        return path

    def substitute(other: Any) -> Json:
        """A library's own list or array is of use elsewhere as a plain one. Anything with a unit is not."""
        for base in _PLAIN_CLASSES:
            if isinstance(other, base) and type(other) is not base:
                return as_argument(base(other), substitute, store)
        if is_iterator(other):
            return as_argument(list(decoder.tapes.of(other).read(None)), substitute, store)
        raise Fault("a {} is not data. Pass a part of it, or a file.".format(type(other).__name__), "NotTransferable")

    is_table = is_a(value, "pandas.NDFrame")
    try:
        exact = as_argument(value, substitute, store)
    except (NotEncodable, Fault) as error:
        if is_table and _is_plain(value):  # too large to spell, and a file loses nothing of it
            return _portable(value, folder, decoder, False)
        raise Fault(str(error), "NotTransferable") from None
    portable = attempt(_portable, value, folder, decoder, exact) if is_table else FAILED
    return exact if portable is FAILED else portable


def _portable(value: Any, folder: str, decoder: Decoder, exact: Json) -> Json:
    """A data frame or a series as a file that every guest reads, with its labels and the order of its categories."""
    path = os.path.join(folder, "table.parquet")
    content, timezones = _frame_columns(value, "Unnamed: 0")
    columns.write(content, path, decoder, timezones)
    names = [name for name, _ in content]
    depth = value.index.nlevels if _has_labels(value) else 0
    spec = tagged(
        "table" if value.ndim == 2 else "series", path, index=names[:depth] or False, dates=False, exact=exact
    )
    if value.ndim == 1:
        return spec
    levels = {
        name: {"levels": [str(each) for each in dtype.categories], "ordered": bool(dtype.ordered)}
        for name, dtype in zip(names[depth:], value.dtypes)
        if dtype.name == "category"
    }
    return dict(spec, levels=levels) if levels else spec


def _is_plain(value: Any) -> bool:
    frame = value if value.ndim == 2 else value.to_frame(value.name or "")
    parts = [frame.iloc[:, at] for at in range(frame.shape[1])] + [frame.index]
    are_names = frame.columns.is_unique and set(map(type, frame.columns)) == {str}
    return bool(are_names) and all(part.dtype.kind in "ifbMm" or set(map(type, part)) == {str} for part in parts)
