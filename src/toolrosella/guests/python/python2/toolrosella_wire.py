"""Values as JSON, between Python 2.7 and Python 3. Both load this file, so it has no annotations.

Text in Python 3 is a UTF-8 `str` in Python 2, as it would be if it were typed there.
"""

import base64
import collections
import datetime
import decimal
import fractions
import sys

IS_OLD = sys.version_info[0] == 2
TEXT, _WHOLE = type(b"".decode()), (int, type(2**80))
_COLLECTIONS = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}
_SPELLED = {"Decimal": decimal.Decimal, "Fraction": fractions.Fraction}
_TIMES = {
    "datetime": "year month day hour minute second microsecond",
    "date": "year month day",
    "time": "hour minute second microsecond",
    "timedelta": "days seconds microseconds",
}


class Wire(object):
    """Each side says how its other objects travel: `encode_other` and `decode_other`."""

    def encode(self, value):
        kind = type(value)
        if value is None or kind in (bool, float, TEXT) + _WHOLE:
            return value
        if kind is list:
            return [self.encode(item) for item in value]
        if kind is bytes:
            return _encoded_bytes(value)
        library = str(kind.__module__).partition(".")[0]
        encode = {"numpy": self._encode_numpy, "pandas": self._encode_pandas}.get(library, self._encode_standard)
        tagged = encode(value) or self.encode_other(value)
        return {tagged[0]: list(tagged[1:])}

    def _encode_standard(self, value):
        kind, name = type(value), type(value).__name__
        if kind in _COLLECTIONS.values():
            return "collection", name, self.encode(list(value))
        if kind in (dict, collections.OrderedDict, collections.defaultdict, collections.Counter):
            return "dict", name, self.encode(list(value)), self.encode(list(value.values()))
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            return "record", name, list(value._fields), self.encode(list(value))
        if kind is complex:
            return "complex", value.real, value.imag
        if kind in _SPELLED.values():
            return "spelled", name, str(value)
        if name in _TIMES and kind is getattr(datetime, name) and getattr(value, "tzinfo", None) is None:
            return "time", name, [getattr(value, field) for field in _TIMES[name].split()]
        return None

    def _encode_numpy(self, value):
        import numpy

        if isinstance(value, numpy.ma.MaskedArray):
            return "masked", self.encode(numpy.asarray(value.data)), self.encode(numpy.ma.getmaskarray(value))
        if not isinstance(value, (numpy.ndarray, numpy.generic)):
            return None
        form = "scalar" if isinstance(value, numpy.generic) else type(value).__name__
        array = numpy.asarray(value)
        if array.dtype.names:
            return "fields", list(array.dtype.names), self.encode([array[name] for name in array.dtype.names])
        if array.dtype.kind in "OSU":
            return "array", form, array.dtype.kind, array.shape, self.encode(array.ravel().tolist())
        return "array", form, array.dtype.str, array.shape, base64.b64encode(array.tobytes()).decode()

    def _encode_pandas(self, value):
        import numpy
        import pandas

        if isinstance(value, pandas.DataFrame):
            columns = [value.iloc[:, at].reset_index(drop=True) for at in range(value.shape[1])]
            return "table", self.encode(columns), self.encode(value.columns), self.encode(value.index)
        if isinstance(value, pandas.MultiIndex):
            return "levels", self.encode(list(value)), self.encode(list(value.names))
        if getattr(getattr(value, "dtype", value), "tz", None) is not None:
            return None
        if isinstance(value, pandas.Timestamp):
            return "moment", value.isoformat()
        if not isinstance(value, (pandas.Series, pandas.Index)):
            return None
        array = numpy.asarray(value)
        array = array.astype(array.dtype.kind + "8[ns]") if array.dtype.kind in "mM" else array
        index = self.encode(value.index) if isinstance(value, pandas.Series) else None
        return "labelled", self.encode(array), self.encode(value.name), index

    def decode(self, data):
        if isinstance(data, list):
            return [self.decode(item) for item in data]
        if not isinstance(data, dict):
            return data.encode("utf-8") if IS_OLD and isinstance(data, TEXT) else data
        [(tag, parts)] = data.items()
        return _DECODERS[tag](*self.decode(parts)) if tag in _DECODERS else self.decode_other(tag, *parts)


def _encoded_bytes(value):
    if IS_OLD:
        try:
            return value.decode("utf-8")
        except UnicodeError:
            pass
    return {"bytes": [base64.b64encode(value).decode()]}


def _array(form, dtype, shape, content):
    import numpy

    if dtype == "O":
        array = numpy.empty(len(content), object)
        for at, item in enumerate(content):
            array[at] = item
    elif dtype in ("S", "U"):
        array = numpy.array(content)
    else:
        array = numpy.frombuffer(base64.b64decode(content), dtype).copy()
    array = array.reshape(shape)
    return array[()] if form == "scalar" else numpy.matrix(array) if form == "matrix" else array


def _labelled(array, name, index):
    pandas = __import__("pandas")
    return pandas.Index(array, name=name) if index is None else pandas.Series(array, index, name=name)


def _table(columns, labels, index):
    table = __import__("pandas").DataFrame(collections.OrderedDict(enumerate(columns)), range(len(index)))
    table.columns, table.index = labels, index
    return table


def _dict(name, keys, values):
    kind = getattr(collections, name) if name in ("OrderedDict", "Counter") else dict
    return kind(collections.OrderedDict(zip(keys, values)) if kind is collections.Counter else zip(keys, values))


_DECODERS = {
    "array": _array,
    "bytes": base64.b64decode,
    "collection": lambda name, items: _COLLECTIONS[name](items),
    "complex": complex,
    "dict": _dict,
    "fields": lambda names, arrays: __import__("numpy").rec.fromarrays(arrays, names=names),
    "labelled": _labelled,
    "levels": lambda rows, names: __import__("pandas").MultiIndex.from_tuples(rows, names=names),
    "masked": lambda data, mask: __import__("numpy").ma.array(data, mask=mask),
    "moment": lambda text: __import__("pandas").Timestamp(text),
    "record": lambda name, fields, items: collections.namedtuple(name, fields)(*items),
    "spelled": lambda name, text: _SPELLED[name](text),
    "table": _table,
    "time": lambda name, fields: getattr(datetime, name)(*fields),
}
