"""Table files as R source that holds their values as they were read. It mirrors `guest/tables.R`."""

import json
import math
from collections.abc import Mapping

from toolrosella.guests.protocol.columns import READER_OPTIONS, Column
from toolrosella.guests.protocol.table_forms import UNNAMED
from toolrosella.tables.again import read_again
from toolrosella.toolkit.model import Json, JsonObject

_DAY = 86_400_000_000
_PER_LINE = 100  # R's console cuts long lines


def table_source(form: JsonObject, takes: list[str], places: Mapping[str, str]) -> str:
    kind, chosen = form["$kind"], form.get("column")
    is_one = chosen is not None and (not isinstance(chosen, list) or len(chosen) == 1)
    shape = "series" if kind == "array" and is_one else kind
    options = {key: form[key] for key in READER_OPTIONS if key in form}
    table = read_again(form["value"], options | {"as": shape, "takes": [t for t in takes if ":like:" in t]}, places)
    if table.shape is not None:
        source = f"aperm(array({_column(table.columns[0])}, {_vector(table.shape[::-1])}))"
        return f"as.data.frame({source})" if kind == "table" else source
    members = ",\n  ".join(map(_column, table.columns))
    names = _vector([each.name for each in table.columns])
    source = f"data.frame(`names<-`(list(\n  {members}\n), {names}), check.names = FALSE, stringsAsFactors = FALSE)"
    keys = [each for each in table.columns if each.name in table.labels]
    rows = list(zip(*(each.as_stored() for each in keys), strict=True))
    if keys and (kind != "table" or len(set(rows)) == len(rows) or all(map(UNNAMED.match, table.labels))):
        labelled = "`rownames<-`(x[setdiff(names(x), keys)], make.unique(do.call(paste, unname(x[keys]))))"
        source = f"(function(x, keys) {labelled})({source}, {_vector(table.labels)})"
    if kind == "table":
        return source
    one = "structure(x[[1]], names = if (.row_names_info(x) > 0) rownames(x))"
    source = f"(function(x) {one if len(table.data) == 1 else 'as.matrix(x)'})({source})"
    storage = {each.rpartition(":")[2] for each in takes} & {"integer", "double"}
    if {each.type for each in table.data} == {"int64"} and storage != {"integer"}:
        return f'`storage.mode<-`({source}, "double")'
    return source


def _column(column: Column) -> str:
    values = column.as_stored()
    if column.type == "datetime" and not column.timezone and not any((each or 0) % _DAY for each in values):
        return f".Date({_vector(values)} / {_DAY})"
    if column.type == "datetime":
        return f".POSIXct({_vector(values)} / 1e6, {_scalar(column.timezone or 'UTC')})"
    if column.type == "duration":
        return f'.difftime({_vector(values)} / 1e6, "secs")'
    is_small = column.type == "int64" and all(abs(each or 0) < 2**31 - 1 for each in values)
    mode = {"text": "character", "bool": "logical"}.get(column.type, "integer" if is_small else "numeric")
    return f"as.{mode}({_vector(values)})"


def _vector(values: list[Json]) -> str:
    lines = (", ".join(map(_scalar, values[at : at + _PER_LINE])) for at in range(0, len(values), _PER_LINE))
    return "c({})".format(",\n    ".join(lines))


def _scalar(value: Json) -> str:
    if isinstance(value, float) and not math.isfinite(value):
        return "NaN" if math.isnan(value) else f"{'-' if value < 0 else ''}Inf"
    if isinstance(value, float) and len(repr(value)) > 8:
        return value.hex()  # R's parser may miss the last bit of a long decimal
    return (
        "NA"
        if value is None
        else str(value).upper()
        if isinstance(value, bool)
        else json.dumps(value, ensure_ascii=False)
    )
