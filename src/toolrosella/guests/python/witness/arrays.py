"""The content of arrays, tables and images, read through their libraries where those are already loaded."""

import hashlib
import sys
from typing import Any, Callable, Dict, Optional

from .edition import EDITION

Digest = Callable[[Any], Any]
Content = Optional[Dict[str, Any]]

LISTED_VALUES = 64
MANTISSA_BITS = 25  # a step of 6e-8 at most, inside the default tolerance
NOISE = 1e-12 if EDITION == 1 else 0  # of the largest magnitude: a value up to this counts as zero


def content(value: Any, of: Digest) -> Content:
    """None for anything that is not array-like."""
    numpy = sys.modules.get("numpy")
    if numpy is None:
        return None
    if isinstance(value, numpy.generic):
        return _array(numpy, numpy.asarray(value), of)
    if isinstance(value, numpy.ndarray):
        return dict(_array(numpy, value, of), **_unit(value))
    libraries = [base.__module__.partition(".")[0] for base in type(value).__mro__ if isinstance(base.__module__, str)]
    reader = next((_READERS[name] for name in libraries if name in _READERS), None)
    return reader(value, of) if reader else None


def _array(numpy: Any, value: Any, of: Digest) -> Dict[str, Any]:
    found: Dict[str, Any] = {"shape": list(value.shape), "dtype": str(value.dtype.newbyteorder("="))}
    if isinstance(value, numpy.ma.MaskedArray) and not value.dtype.names:
        found["mask"] = of(numpy.ma.getmaskarray(value))
        value = value.filled(numpy.zeros((), value.dtype))
    flat = numpy.asarray(value).ravel()
    if flat.dtype.kind in "mM":
        flat = flat.astype("int64")
    if flat.dtype.kind == "c":
        flat = numpy.stack([flat.real, flat.imag], -1).ravel()
    if flat.dtype.kind == "f":
        flat = flat.astype("float64")
    if flat.size <= LISTED_VALUES or flat.dtype.kind not in "biuf":
        return dict(found, values=of(flat.tolist()))
    known = flat[flat == flat]
    return dict(found, values=of((known if known.size else flat)[:8].tolist()), hash=_hash(numpy, flat))


def _hash(numpy: Any, flat: Any) -> str:
    if flat.dtype.kind == "f":
        with numpy.errstate(all="ignore"):
            sizes = numpy.abs(flat)
            largest = numpy.where(numpy.isfinite(sizes), sizes, 0).max()
            mantissa, exponent = numpy.frexp(numpy.where(sizes <= largest * NOISE, 0.0, flat))
            flat = numpy.ldexp(numpy.round(mantissa * 2.0**MANTISSA_BITS), exponent - MANTISSA_BITS)
            flat[flat != flat] = numpy.nan  # one bit pattern for every NaN
    return hashlib.sha256(flat.astype(flat.dtype.newbyteorder("<")).tobytes()).hexdigest()[:32]


def _unit(value: Any) -> Dict[str, str]:
    names = [name for name in ("unit", "units") if type(value).__module__ != "numpy" and hasattr(value, name)]
    return {"unit": str(getattr(value, names[0]))} if names else {}


def _pandas(value: Any, of: Digest) -> Content:
    pandas = sys.modules["pandas"]
    if isinstance(value, pandas.DataFrame):
        columns = [_column(value.iloc[:, place], of) for place in range(value.shape[1])]
        return {"shape": list(value.shape), "columns": of(value.columns), "index": of(value.index), "values": columns}
    if isinstance(value, pandas.Series):
        return {"shape": [len(value)], "name": of(value.name), "index": of(value.index), "values": _column(value, of)}
    if isinstance(value, pandas.Index):
        return {"shape": [len(value)], "names": of(list(value.names)), "values": _column(value, of)}
    return {"value": repr(value)} if isinstance(value, (pandas.Timedelta, pandas.Period, pandas.Interval)) else None


def _column(column: Any, of: Digest) -> Any:
    return [str(column.dtype), of(sys.modules["numpy"].asarray(column.values))]


def _scipy(value: Any, of: Digest) -> Content:
    if not hasattr(value, "tocsr"):
        return None
    rows = value.tocsr().copy()
    rows.sum_duplicates()
    places = [of(part.astype("int64")) for part in (rows.indptr, rows.indices)]
    return {"shape": list(value.shape), "places": places, "values": of(rows.data)}


def _xarray(value: Any, of: Digest) -> Content:
    variables = getattr(value, "variables", None) or getattr(value, "coords", None)
    if variables is None:
        return None
    found = {str(name): [list(map(str, item.dims)), of(item.values)] for name, item in variables.items()}
    own = None if hasattr(value, "data_vars") else [list(map(str, value.dims)), of(value.values)]
    return {"variables": found, "values": own, "attrs": of(dict(value.attrs))}


def _torch(value: Any, of: Digest) -> Content:
    if hasattr(value, "state_dict"):
        return {"text": [repr(value)], "values": of(dict(value.state_dict()))}
    return dict(of(value.detach().cpu().numpy())) if hasattr(value, "detach") else None


def _pint(value: Any, of: Digest) -> Content:
    return {"values": of(value.magnitude), "unit": str(value.units)} if hasattr(value, "magnitude") else None


def _convertible(value: Any, of: Digest) -> Content:
    is_array = hasattr(value, "__array__") or hasattr(value, "__array_interface__")
    return dict(of(sys.modules["numpy"].asarray(value))) if is_array else None


def _artist(value: Any, of: Digest) -> Content:
    """Only its kind: what a call drew is witnessed apart from what was on the figure before."""
    return {"named": "artist"} if hasattr(value, "get_figure") else None


_READERS: Dict[str, Callable[[Any, Digest], Content]] = {
    "pandas": _pandas,
    "scipy": _scipy,
    "xarray": _xarray,
    "torch": _torch,
    "pint": _pint,
    "PIL": _convertible,
    "jaxlib": _convertible,
    "tensorflow": _convertible,
    "matplotlib": _artist,
}
