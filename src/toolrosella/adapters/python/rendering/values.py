"""Arguments as Python expressions. Each kind here mirrors its decoder in `guest.values`."""

import base64
import re
from collections.abc import Callable, Sequence

from toolrosella.adapters.python.rendering.functions import function_source
from toolrosella.adapters.python.rendering.script import Script, is_name
from toolrosella.adapters.python.rendering.tables import Tables
from toolrosella.errors import ToolRosellaError
from toolrosella.guests.protocol import records
from toolrosella.guests.protocol.forms import MAKERS
from toolrosella.guests.protocol.notation import amount, is_moment
from toolrosella.guests.protocol.values import HANDLE, NOT_FINITE, is_tagged, is_words
from toolrosella.guests.protocol.zones import zone_with
from toolrosella.guests.python import parts
from toolrosella.guests.python.values import Decoder, frames
from toolrosella.guests.python.values.quantities import LIBRARIES
from toolrosella.guests.python.values.times import moment
from toolrosella.toolkit.model import Json, JsonObject

_OFFSET = re.compile(r":\d\d[.\d]* ?(Z|[+-]\d\d:?\d*)$")
# Kinds that are one call: its path, and the keys that it takes as keywords.
_CALLS: dict[str, tuple[str, tuple[str, ...]]] = {
    "list": ("list", ()),
    "float": ("float", ()),
    "path": ("pathlib.Path", ()),
    "deque": ("collections.deque", ("maxlen",)),
    "pattern": ("re.compile", ("flags",)),
    "stringio": ("io.StringIO", ()),
    "file": ("open", ("mode", "encoding")),
    "duration": ("pandas.Timedelta", ()),
    "period": ("pandas.Period", ("freq",)),
    "column": ("pandas.array", ("dtype",)),
    "masked": ("numpy.ma.array", ("mask", "fill_value")),
    "labelled": ("xarray.DataArray", ("dims", "coords", "name", "attrs")),
    "dataset": ("xarray.Dataset", ("coords", "attrs")),
    "timezone": ("zoneinfo.ZoneInfo", ()),
}


class Values:
    def __init__(self, script: Script, variables: dict[str, str], has_numpy: bool, has_polars: bool) -> None:
        self.script = script
        self.tables = Tables(script, has_numpy)
        self._has_polars = has_polars
        self.takes: Sequence[str] = ()
        self._variables = variables
        self._has_numpy = has_numpy

    def of(self, value: Json) -> str:
        if isinstance(value, str):
            if HANDLE.match(value):
                raise ToolRosellaError(f"A script cannot name the handle {value}.", "Refer to its step with $step.")
            return f"float({str(NOT_FINITE[value])!r})" if value in NOT_FINITE else repr(value)
        if isinstance(value, list):
            return f"[{', '.join(map(repr if is_words(value) else self.of, value))}]"
        if not isinstance(value, dict):
            return repr(value)
        if "$step" in value:
            if value["$step"] not in self._variables:
                raise ToolRosellaError(f"No earlier step is named {value['$step']!r}.")
            return self.part(self._variables[value["$step"]], value.get("path") or "")
        if "$kind" in value:
            return self._tagged(value)
        return "{" + ", ".join(f"{key!r}: {self.of(item)}" for key, item in value.items()) + "}"

    def part(self, source: str, path: str) -> str:
        for kind, key in parts.parse(path):
            if kind == "item":
                source += f"[{_key(key)}]"
            else:
                source = f"{source}.{key}" if is_name(key) else f"getattr({source}, {key!r})"
        return source

    def call(self, path: str, *sources: str, **keywords: Json) -> str:
        named = [f"{name}={self.of(item)}" for name, item in keywords.items() if item is not None]
        return f"{self.script.symbol(path)}({', '.join([*sources, *named])})"

    def _tagged(self, spec: JsonObject) -> str:
        kind = spec["$kind"]
        if kind in _CALLS:
            path, keys = _CALLS[kind]
            is_table = kind in ("labelled", "masked") and isinstance(spec["value"], str)
            content = self._as_array({"value": spec["value"]}) if is_table else self.of(spec["value"])
            return self.call(path, content, **{key: spec.get(key) for key in keys})
        write: Callable[[JsonObject], str] | None = getattr(self, f"_as_{kind}", None)
        if write is None:
            raise ToolRosellaError(f"A script cannot spell a value of the kind {kind!r}.", "Use the steps as JSON.")
        return write(spec)

    def _as_part(self, spec: JsonObject) -> str:
        return self.part(self.of(spec["value"]), spec.get("path", ""))

    def _as_symbol(self, spec: JsonObject) -> str:
        return self.script.symbol(spec["value"])

    def _as_function(self, spec: JsonObject) -> str:
        if not isinstance(spec["value"], str):
            return self.of(spec["value"])
        return function_source(spec["value"], self.script, self._has_numpy)

    def _as_object(self, spec: JsonObject) -> str:
        value = spec["value"]
        is_named = isinstance(value, dict) and not value.keys() & {"$kind", "$step"}
        return self.call(spec["class"], "**" * is_named + self.of(value))

    def _as_enum(self, spec: JsonObject) -> str:
        return f"{self.script.helper('member')}({self.script.symbol(spec['class'])}, {spec['value']!r})"

    def _as_str(self, spec: JsonObject) -> str:
        return repr(spec["value"].encode().decode("unicode_escape") if spec.get("escaped") else spec["value"])

    def _as_int(self, spec: JsonObject) -> str:
        value = spec["value"]
        return hex(int(value, 16)) if isinstance(value, str) and "x" in value else repr(int(value))

    def _as_decimal(self, spec: JsonObject) -> str:
        return self.call("decimal.Decimal", repr(str(spec["value"])))

    def _as_fraction(self, spec: JsonObject) -> str:
        value = spec["value"]
        return self.call("fractions.Fraction", "*" + self.of(value) if isinstance(value, list) else repr(str(value)))

    def _as_complex(self, spec: JsonObject) -> str:
        value = spec["value"]
        if isinstance(value, str):
            return f"complex({value.replace(' ', '').replace('i', 'j')!r})"
        return f"complex({'**' * isinstance(value, dict)}{'*' * isinstance(value, list)}{self.of(value)})"

    def _as_bytes(self, spec: JsonObject) -> str:
        value, encoding = spec["value"], spec.get("encoding", "utf-8")
        if encoding == "file":
            return self.call("pathlib.Path", repr(value)) + ".read_bytes()"
        decode = {"base64": base64.b64decode, "hex": bytes.fromhex}.get(encoding, lambda text: text.encode(encoding))
        data = bytes(value) if isinstance(value, list) else decode(value)
        return repr(bytearray(data) if spec.get("mutable") else data)

    def _as_bytesio(self, spec: JsonObject) -> str:
        return self.call("io.BytesIO", self.of(spec["value"]) + ".encode()" * isinstance(spec["value"], str))

    def _as_text(self, spec: JsonObject) -> str:
        encoding = f", {spec['encoding']!r}" if "encoding" in spec else ""
        return f"{self.script.helper('read_text')}({self.of(spec['value'])}{encoding})"

    def _as_buffer(self, spec: JsonObject) -> str:
        return self.call("array.array", repr(spec.get("typecode", "d")), self.of(spec["value"]))

    def _as_dtype(self, spec: JsonObject) -> str:
        value = spec["value"]
        return self.call(
            "numpy.dtype", self.of([_hashable(each) for each in value] if isinstance(value, list) else value)
        )

    def _as_interval(self, spec: JsonObject) -> str:
        return self.call("pandas.Interval", "*" + self.of(spec["value"]), closed=spec.get("closed"))

    def _as_ellipsis(self, spec: JsonObject) -> str:
        return "..."

    def _as_tuple(self, spec: JsonObject) -> str:
        value = spec["value"]
        return (
            f"({self.of(value)[1:-1]}{',' * (len(value) == 1)})"
            if isinstance(value, list)
            else f"tuple({self.of(value)})"
        )

    def _as_set(self, spec: JsonObject) -> str:
        value = spec["value"]
        members = [_hashable(item) for item in value] if isinstance(value, list) else value
        return f"{'frozenset' if spec.get('frozen') else 'set'}({self.of(members)})"

    def _as_range(self, spec: JsonObject) -> str:
        return f"{spec['$kind']}({self.of(spec['value'])[1:-1]})"

    _as_slice = _as_range

    def _as_dict(self, spec: JsonObject) -> str:
        value = spec["value"]
        pairs = (
            [({"$kind": "str", "value": key}, item) for key, item in value.items()]
            if isinstance(value, dict)
            else value
        )
        source = "{" + ", ".join(f"{self.of(_hashable(key))}: {self.of(item)}" for key, item in pairs) + "}"
        if "default" in spec:
            return self.call("collections.defaultdict", self.script.symbol(spec["default"]), source)
        return self.call(f"collections.{spec['type']}", source) if "type" in spec else source

    def _as_datetime(self, spec: JsonObject) -> str:
        value = spec["value"]
        if isinstance(value, list):
            return self.of([spec | {"value": item} for item in value])
        found = moment(value)
        self.script.module("datetime")
        if "timezone" not in spec:
            return repr(found)
        zone = self.call("zoneinfo.ZoneInfo", repr(spec["timezone"]))
        return f"{found!r}.astimezone({zone})" if found.tzinfo else f"{found!r}.replace(tzinfo={zone})"

    def _as_date(self, spec: JsonObject) -> str:
        return self._as_datetime(spec) + ".date()"

    def _as_time(self, spec: JsonObject) -> str:
        return self._as_datetime({"value": f"2000-01-01T{spec['value']}"}) + ".timetz()"

    def _as_timedelta(self, spec: JsonObject) -> str:
        self.script.module("datetime")
        return repr(Decoder().decode(spec))

    def _as_timestamp(self, spec: JsonObject) -> str:
        return self.call("pandas.Timestamp", repr(spec["value"]), tz=spec.get("timezone"))

    def _as_times(self, spec: JsonObject) -> str:
        value, zone, name = spec["value"], spec.get("timezone"), spec.get("name")
        if "periods" in spec:
            start = self._as_timestamp(spec)
            return self.call("pandas.date_range", start, periods=spec["periods"], freq=spec.get("freq"), name=name)
        if isinstance(value, str):
            value = [value] if is_moment(value) else frames.times_column(spec) | {"$kind": "series"}
        offsets = (
            {match[1] for each in value if (match := _OFFSET.search(str(each)))} if isinstance(value, list) else ()
        )
        if len(offsets) > 1 and not zone:
            zone = zone_with([moment(each) for each in value if is_moment(each)])
        source = self.call("pandas.to_datetime", self.of(value), utc=True) if len(offsets) > 1 else self.of(value)
        source = self.call("pandas.DatetimeIndex", source, name=name)
        is_aware = offsets or (isinstance(value, dict) and (value.get("$kind") == "times" or "timezone" in value))
        source = f"{source}.{'tz_convert' if is_aware else 'tz_localize'}({zone!r})" if zone else source
        return self.call("pandas.DatetimeIndex", source, freq=spec["freq"]) if spec.get("freq") else source

    def _as_quantity(self, spec: JsonObject) -> str:
        value, unit = (spec["value"], spec["unit"]) if "unit" in spec else amount(spec["value"]) or (None, None)
        if isinstance(value, list | str) and value not in list(NOT_FINITE):
            value = {key: item for key, item in spec.items() if key not in ("unit", "library")} | {"$kind": "array"}
        if not isinstance(unit, str):
            return f"({self.of(value)} * {self.of(unit)})"
        if "class" in spec:
            return self.call(spec["class"], self.of(value), repr(unit))
        return self._with_unit(self.of(value), unit, spec)

    def _as_unit(self, spec: JsonObject) -> str:
        return self._with_unit("None", spec["value"], spec)

    def _with_unit(self, source: str, unit: str, spec: JsonObject) -> str:
        seen = [spec.get("library"), *(form.partition(":")[2] for form in self.takes), *self.script.packages]
        library = next((name for name in seen if name in LIBRARIES), None)
        return (
            f"{self.script.helper('quantity')}({source}, {unit!r}, {library!r}, {''.join(self.script.packages[:1])!r})"
        )

    def _as_scalar(self, spec: JsonObject) -> str:
        return self.call("numpy.array", self.of(spec["value"]), dtype=spec.get("dtype")) + "[()]"

    def _as_columns(self, spec: JsonObject) -> str:
        if not isinstance(spec["value"], str):
            return self.of(_by_column(spec["value"]))
        return self.tables.columns(spec, self.takes)

    def _as_array(self, spec: JsonObject) -> str:
        if "type" in spec:
            plain = self._as_array({key: item for key, item in spec.items() if key != "type"})
            return f"{plain}.view({self.script.symbol('numpy.' + spec['type'])})"
        value, column = spec["value"], spec.get("column")
        if isinstance(value, str):
            source = self.tables.array(spec, self.takes)
        elif isinstance(column, list):
            source = f"[list(row) for row in zip(*map({self._as_columns(spec)}.get, {column!r}))]"
        elif column is not None:
            source = f"{self._as_columns(spec)}[{column!r}]"
        elif _by_column(value) is not value:
            source = f"[row[0] if len(row) == 1 else list(row) for row in zip(*{self._as_columns(spec)}.values())]"
        else:
            source = self.of(["NaN" if item is None else item for item in value] if _has_gaps(spec) else value)
        if not self._has_numpy:
            return source
        if not isinstance(value, str) or "dtype" in spec:
            dtype = spec.get("dtype") or ("datetime64" if spec.get("dates") else None)
            source = self.call("numpy.array", source, dtype=dtype)
        return f"{source}.reshape({spec['shape']})" if "shape" in spec else source

    def _as_tensor(self, spec: JsonObject) -> str:
        maker, value = MAKERS[spec.get("library", "torch")], spec["value"]
        members = self._as_array({"value": value}) if isinstance(value, str) else self.of(value)
        return self.call(maker, members, requires_grad=spec.get("requires_grad"))

    def _as_table(self, spec: JsonObject, shape: str = "table") -> str:
        if not self.script.has_prefix("pandas"):
            return self.call("polars.DataFrame", self._as_columns(spec)) if self._has_polars else self._as_columns(spec)
        if not isinstance(spec["value"], str):
            return self._from_records(records.as_in_examples(spec, self.takes, shape))
        source = self.tables.frame(spec, self.takes, shape)
        return f"{source}.set_axis({self.of(spec['columns'])}, axis=1)" if "columns" in spec else source

    def _from_records(self, spec: JsonObject) -> str:
        value, index, dates = _by_column(spec["value"]), spec.get("index"), spec.get("dates") or []
        if isinstance(value, dict) and value.keys() == {"columns", "index", "data"}:
            return self._from_records(
                spec | {"value": value["data"], "columns": value["columns"], "index": value["index"]}
            )
        content = value if isinstance(value, dict) else {}
        keys = index if isinstance(index, list) else [index]
        keys = [list(content)[index]] if type(index) is int and content else keys
        by_name = bool(keys) and all(
            isinstance(key, str) and key in (content or spec.get("columns", ())) for key in keys
        )
        asked = [
            *(content if dates is True else [dates] if isinstance(dates, str) else dates),
            *keys * (by_name and len(keys) == 1),
        ]
        times = {name for name in asked if isinstance(content.get(name), list) and all(map(is_moment, content[name]))}
        value = content | {name: {"$kind": "times", "value": content[name]} for name in times} if times else value
        source = self.call("pandas.DataFrame", self.of(value))
        if "columns" in spec:
            source += f".set_axis({self.of(spec['columns'])}, axis=1)"
        if by_name or isinstance(index, str):
            source += f".set_index({keys!r})"
        elif index is not None and index is not False:
            source += f".set_axis({self._labels(index)}, axis=0)"
        column = spec.get("column")
        return source if column is None else f"{source}[{column if isinstance(column, list) else [column]!r}]"

    def _as_series(self, spec: JsonObject) -> str:
        if not self.script.has_prefix("pandas"):
            return self._as_array(spec)
        if isinstance(spec["value"], str) or "column" in spec or _by_column(spec["value"]) is not spec["value"]:
            source = self._as_table(spec, "series") + ".iloc[:, 0]"
            source += f".rename({self.of(spec['name'])})" if "name" in spec else ""
            return f"{source}.astype({spec['dtype']!r})" if "dtype" in spec else source
        dtype = spec.get("dtype") or (spec["value"].get("dtype") if is_tagged(spec["value"]) else None)
        index = [f"index={self._labels(spec['index'])}"] if spec.get("index", False) is not False else []
        return self.call("pandas.Series", self.of(spec["value"]), *index, name=spec.get("name"), dtype=dtype)

    def _labels(self, index: Json) -> str:
        return (
            self._as_times({"value": index})
            if isinstance(index, list) and all(map(is_moment, index))
            else self.of(index)
        )

    def _as_index(self, spec: JsonObject) -> str:
        if "names" in spec:
            return self.call("pandas.MultiIndex.from_arrays", self.of(spec["value"]), names=spec["names"])
        return self.call("pandas.Index", self.of(spec["value"]), name=spec.get("name"))

    def _as_categorical(self, spec: JsonObject) -> str:
        path = "pandas.Categorical" + ".from_codes" * bool(spec.get("codes"))
        return self.call(path, self.of(spec["value"]), categories=spec.get("categories"), ordered=spec.get("ordered"))

    def _as_sparse(self, spec: JsonObject) -> str:
        source = self._as_array({"value": spec["value"]})
        if "rows" in spec:
            places = f"({source}, ({self.of(spec['rows'])}, {self.of(spec['columns'])}))"
            source = self.call("scipy.sparse.coo_matrix", places, shape=spec.get("shape"))
        return self.call(f"scipy.sparse.{spec.get('type', 'csr_matrix')}", source)

    def _as_image(self, spec: JsonObject) -> str:
        if isinstance(spec["value"], str):
            return self.call("PIL.Image.open", repr(spec["value"]))
        return self.call("PIL.Image.fromarray", self._as_array(spec))

    def _as_random(self, spec: JsonObject) -> str:
        seen = [form.removeprefix("random:") for form in self.takes if form.startswith("random:")]
        name = spec.get("type") or (seen or ["Generator"])[0]
        if not isinstance(spec["value"], int):
            raise ToolRosellaError("A script cannot spell a generator's whole state.", "Give a seed.")
        paths = {"Random": "random.Random", "RandomState": "numpy.random.RandomState"}
        return self.call(paths.get(name, "numpy.random.default_rng"), repr(spec["value"]))

    def _as_expression(self, spec: JsonObject) -> str:
        tree = spec["value"]
        if not isinstance(tree, list):
            return self.call(f"sympy.{ {str: 'Symbol', int: 'Integer', float: 'Float'}[type(tree)] }", repr(tree))
        head, *rest = tree
        if head == "S":
            return self.script.symbol(f"sympy.S.{rest[0]}")
        if head == "Symbol":
            return self.call("sympy.Symbol", repr(rest[0]), *(f"**{each!r}" for each in rest[1:]))
        if head == "Float":
            return self.call("sympy.Float", repr(rest[0]), precision=rest[1])
        if head == "Function":
            return self.call("sympy.Function", repr(rest[0])) + f"({', '.join(self._branches(rest[1:]))})"
        return self.call(f"sympy.{head}", *self._branches(rest))

    def _branches(self, trees: list[Json]) -> list[str]:
        return [self._as_expression({"value": tree}) for tree in trees]


def _key(key: object, is_outer: bool = True) -> str:
    if isinstance(key, slice):
        bounds = ["" if each is None else repr(each) for each in (key.start, key.stop, key.step)]
        return ":".join(bounds).removesuffix(":" if key.step is None else "") if is_outer else repr(key)
    if isinstance(key, tuple) and len(key) > 1 and is_outer:
        return ", ".join(_key(each) if isinstance(each, slice) else repr(each) for each in key)
    return repr(key)


def _hashable(value: Json) -> Json:
    return {"$kind": "tuple", "value": [_hashable(item) for item in value]} if isinstance(value, list) else value


def _by_column(value: Json) -> Json:
    """Records as an object of columns. Anything else is returned itself."""
    if not (
        isinstance(value, list)
        and value
        and all(isinstance(row, dict) and not row.keys() & {"$kind", "$step"} for row in value)
    ):
        return value
    return {name: [row.get(name) for row in value] for name in dict.fromkeys(name for row in value for name in row)}


def _has_gaps(spec: JsonObject) -> bool:
    value = spec["value"]
    return (
        "dtype" not in spec
        and isinstance(value, list)
        and None in value
        and not any(isinstance(item, str) for item in value)
    )
