"""Steps as an R script."""

import json
import os
import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from pathlib import Path

from toolrosella.adapters.programs.loops import folders_of, items_of, steps_by_item
from toolrosella.adapters.programs.rendering import render as command_line
from toolrosella.adapters.r.tables import table_source
from toolrosella.errors import ToolRosellaError
from toolrosella.guests.protocol import GUESTS
from toolrosella.guests.protocol.values import rewrite
from toolrosella.guests.protocol.zones import zone_with
from toolrosella.runtime.history import Served, as_served
from toolrosella.toolkit.model import Json, JsonObject, Manifest, Step, Tool

_RESERVED = re.compile(r"if|else|repeat|while|function|for|in|next|break|TRUE|FALSE|NULL|Inf|NaN|NA(_\w+_)?")
_SPECIAL = {"NaN": "NaN", "Infinity": "Inf", "-Infinity": "-Inf"}
_TABLE_FILE = re.compile(r"(?i).*\.(csv|tsv|txt|dat|xlsx?|ods|parquet|npy|jsonl?)(\.(gz|bz2|xz))?")
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")
_FUNCTION = re.compile(r"^(function|lambda|\\)\b|::")
_SHAPES = ("table", "array", "series")
_COPY = "stopifnot(file.copy({}, {}, overwrite = TRUE))"
_MUST_FAIL = 'stopifnot("This call failed in the session" = inherits(try({}, silent = TRUE), "try-error"))'
_OPERATORS = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "%/%", "mod": "%%", "pow": "^"}
_OPERATORS |= {"matmul": "%*%", "neg": "-", "lt": "<", "le": "<=", "eq": "==", "ne": "!=", "ge": ">=", "gt": ">"}
_OPERATORS |= {"and_": "&", "or_": "|", "not_": "!", "invert": "!", "len": "NROW", "float": "as.numeric"}
_OPERATORS |= {"list": "as.list", "str": "print"}


def render(manifest: Manifest, steps: list[Step], folder: Path | None = None) -> str:
    tools = {path: tool for tool in reversed(manifest.tools) for path in (*tool.aliases, tool.target, tool.name)}
    packages = [
        spec.config["package"]
        for spec in manifest.workers.values()
        if spec.language == "r" and "package" in spec.config
    ]
    script = _Script(manifest, tools, packages)
    for step in map(as_served, steps):
        script.write(step)
    body = "\n".join([*script.constants, *script.lines])
    libraries = "\n".join(f"library({_name(package)})" for package in packages)
    helpers = [f"\n{source}\n" for name, source in _helpers().items() if f"{name}(" in body]
    return "\n".join(filter(None, [libraries, *helpers, body])) + "\n"


def _helpers() -> dict[str, str]:
    sources = Path(GUESTS, "r", "helpers.txt").read_text("utf-8").strip().split("\n\n")
    return {re.findall(r"(?m)^(\S+) <- function", source)[0]: source for source in sources}


class _Script:
    """Its own names begin with a dot, so that a caller's code has no use for them."""

    def __init__(self, manifest: Manifest, tools: dict[str, Tool], packages: list[str]) -> None:
        self._manifest, self._tools, self._packages = manifest, tools, packages
        self.constants: list[str] = []
        self.lines: list[str] = []

    def write(self, step: Served) -> None:
        lines = self.lines
        lines += [f"\n# {step.note}"] if step.note else []
        lines += (f".bring({_text(file)}, {_text(name)})" for name, file in step.needs.items())
        lines += (_COPY.format(_text(file), _text(copy)) for copy, file in step.copies.items())
        lines += [f"png({_text(f'call-{Path(step.values).stem}-%d.png')})"] if step.figures else []
        *before, code = self._statements(step)
        if step.fails:
            lines += [*before, _MUST_FAIL.format(_evaluated(_text(code)) if step.tool == "run_code" else code)]
        elif step.name and step.tool == "run_code":
            lines += [*before, code, f"{_name(step.name)} <- .Last.value"]
        else:
            lines += [*before, f"{_name(step.name)} <- {code}" if step.name else code]
            lines += [f".report(.Last.value, {_text(step.values)})"] if step.values and not step.name else []
        lines += ["graphics.off()"] if step.figures else []

    def _statements(self, step: Served) -> list[str]:
        if step.tool == "map":
            return [self._loop(step)]
        if step.tool in ("hand_over", "taken_over"):
            return [f".{step.tool}({', '.join(map(_value, step.args.values()))})"]
        tool = self._tools.get(step.tool)
        if step.tool != "run_code":
            args = {name: self._short(value) for name, value in _with_tables(step, tool).args.items()}
            return [_step(Step(tool=step.tool, args=args), tool, self._packages)]
        inputs = {name: _spelled(value, [], step.places) for name, value in (step.args.get("inputs") or {}).items()}
        settings = (f"{_name(name)} <- {_value(self._short(value))}" for name, value in inputs.items())
        return [*settings, step.args["code"].strip("\n")]

    def _short(self, value: Json) -> Json:
        return rewrite(value, lambda item: self._constant(item) if isinstance(item, _Source) else item)

    def _constant(self, source: str) -> "_Source":
        self.constants.append(f".data{len(self.constants) + 1} <- {source}")
        return _Source(f".data{len(self.constants)}")

    def _loop(self, step: Served) -> str:
        body = [self._for_all(list(same)) for same in zip(*steps_by_item(step, self._manifest), strict=True)]
        items = items_of(step)
        fields = self._constant(_call("list", list(items.values())))
        places, folders = self._constant(_value(list(items))), self._constant(_value(folders_of(step)))
        work = "function(.at) {\n  " + "\n  ".join(body) + "\n}"
        return f".for_each({work}, {fields}, {places}, {folders}, {_value(step.args.get('save'))})"

    def _for_all(self, steps: list[Step]) -> str:
        """One statement for the same step of every item."""
        first, tool = steps[0], self._tools.get(steps[0].tool)
        if tool and tool.kind == "command":
            return f"system({self._each([command_line(tool, step.args) for step in steps], [], first)}, intern = TRUE)"
        if first.tool == "run_code":
            inputs = ((name, [step.args["inputs"][name] for step in steps]) for name in first.args.get("inputs") or ())
            settings = [f"assign({_text(name)}, {self._each(each, [], first)}, globalenv())" for name, each in inputs]
            code = _evaluated(self._each([step.args["code"] for step in steps], [], first))
            return "\n  ".join([*settings, f"{_name(first.name)} <- {code}" if first.name else code])
        takes, args = tool.binding.get("takes", {}) if tool else {}, {}
        for name, value in first.args.items():
            values = [step.args[name] for step in steps]
            if all(each == value for each in values):
                args[name] = self._short(_spelled(value, takes.get(name, []), as_served(first).places))
            elif name in ("args", "dots") and isinstance(value, list):
                args[name] = [self._each(list(each), takes.get(name, []), first) for each in zip(*values, strict=True)]
            else:
                args[name] = self._each(values, takes.get(name, []), first)
        if first.tool in ("inspect", "operate") and any(isinstance(each, _Source) for each in args.values()):
            raise ToolRosellaError(f"A map whose {first.tool} differs by item cannot be written as R.", "Use run_code.")
        code = _step(Step(tool=first.tool, args=args), tool, self._packages)
        return f"{_name(first.name)} <- {code}" if first.name else code

    def _each(self, values: list[Json], takes: list[str], step: Step) -> "_Source":
        distinct = {repr(value): value for value in values}
        sources = {key: _value(_spelled(each, takes, as_served(step).places), takes) for key, each in distinct.items()}
        if len(sources) == 1:
            return _Source(*sources.values())
        listed = ",\n  ".join(sources[repr(each)] for each in values)
        if "$step" in "".join(distinct):
            return _Source(f"switch(.at, {listed})")
        return _Source(self._constant(f"list({listed})") + "[[.at]]")


def _evaluated(text: str) -> str:
    return f"eval(parse(text = {text}), globalenv())"


class _Source(str):
    """An argument that is already R."""


def _with_tables(step: Step, tool: Tool | None) -> Step:
    if tool and tool.kind == "command":
        return step
    takes, places = tool.binding.get("takes", {}) if tool else {}, as_served(step).places
    args = {name: _spelled(value, takes.get(name, []), places) for name, value in step.args.items()}
    return Step(tool=step.tool, args=args, name=step.name)


def _spelled(value: Json, takes: list[str], places: Mapping[str, str]) -> Json:
    """With each table file as its values."""

    def spelled(item: Json) -> Json:
        if isinstance(item, dict) and item.get("$kind") in _SHAPES and isinstance(item.get("value"), str):
            return _Source(table_source(item, takes if item is value else [], places))
        if isinstance(item, dict) and isinstance(file := item.get("variables"), str) and item.get("$kind") == "formula":
            return item | {"variables": _spelled(file, ["table"], places)}
        return item

    shape = _first_of(takes, *_SHAPES)
    if shape and isinstance(value, str) and "path" not in takes:
        is_file = value in places or os.path.isfile(value)
        if is_file and ("str" not in takes or _TABLE_FILE.fullmatch(value)):
            value = {"$kind": shape, "value": value}
    return rewrite(value, spelled)


def _step(step: Step, tool: Tool | None, packages: list[str]) -> str:
    if tool and tool.kind == "command":
        return f"system({_text(command_line(tool, step.args))})"
    if step.tool == "inspect":
        return _part(_value(step.args.get("handle")), step.args.get("path") or "")
    if step.tool == "operate":
        return _operation(step.args.get("op", ""), step.args.get("args", []))
    takes = tool.binding.get("takes", {}) if tool else {}
    dots = "dots" if tool and "dots" in tool.input_schema.get("properties", {}) else "args"
    words = []
    for name, value in step.args.items():
        if name == dots and isinstance(value, list):
            words += [_value(item, takes.get(name, [])) for item in value]
        else:
            words.append(f"{_name(name)} = {_value(value, takes.get(name, []))}")
    package, _, name = (tool.target if tool else step.tool).rpartition("::")
    # A method that is registered but not exported is reached through its generic.
    name = tool.binding.get("generic", name) if tool else name
    prefix = f"{_name(package)}::" if package not in ("", "base", *packages) else ""
    return f"{prefix}{_name(name)}({', '.join(words)})"


def _operation(op: str, args: list[Json]) -> str:
    values = [_value(each) for each in args]
    if op == "call" and values:
        return f"({values[0]})({', '.join(values[1:])})"
    if op in ("getitem", "setitem", "setattr") and len(args) > 1:
        place = _part(values[0], f"[{args[1]!r}]") if isinstance(args[1], int | str) else f"{values[0]}[{values[1]}]"
        return " <- ".join([place, *values[2:]])
    return f"{_name(_OPERATORS.get(op, op))}({', '.join(values)})"


def _part(whole: str, path: str) -> str:
    """A dot is taken for part of a name, as it mostly is in R."""
    for own, subscript, name in re.findall(r"(\[\[\d+\]\])|\[([^\]]*)\]|[$@.]?([^$@\[]+)", path):
        if own or name:
            whole += own or f"${_name(name)}"
        elif re.fullmatch(r"-\d+", subscript):
            whole = f"rev({whole})[[{subscript[1:]}]]"
        else:
            keys = ", ".join(_key(key.strip()) for key in subscript.split(","))
            whole += f"[{keys}]" if re.search("[,:]", subscript) else f"[[{keys}]]"
    return whole


def _key(key: str) -> str:
    if key.isdecimal():
        return str(int(key) + 1)
    if bounds := re.fullmatch(r"(\d*):(\d*)", key):
        start = int(bounds[1] or 0)
        return f"{start + 1}:{bounds[2]}" if bounds[2] else f"-(1:{start})" if start else ""
    return _text(key.strip("'\""))


def _value(value: Json, takes: list[str] | None = None) -> str:
    takes = takes or []
    if isinstance(value, _Source):
        return value
    if isinstance(value, dict):
        if "$step" in value:
            return _part(_name(value["$step"]), value.get("path", ""))
        if "$kind" in value:
            return _KINDS.get(value["$kind"], lambda form: _value(form.get("value")))(value)
        shape = _first_of(takes, "dict", "series", "table") or "dict"
        return _call({"dict": "list", "series": "c", "table": "data.frame"}[shape], value)
    if isinstance(value, list):
        return _sequence(value, takes)
    if isinstance(value, str):
        return _from_text(value, takes)
    if value is None or isinstance(value, bool):
        return {None: "NULL", True: "TRUE", False: "FALSE"}[value]
    return _as_taken(value, repr(value), takes)


def _from_text(text: str, takes: list[str]) -> str:
    is_code = not {"function", "expression"}.isdisjoint(takes) and "str" not in takes
    if is_code or ("formula" in takes and "~" in text) or ("function" in takes and _FUNCTION.search(text)):
        return _code(text)
    return _SPECIAL[text] if text in _SPECIAL and "str" not in takes else _as_taken(text, _text(text), takes)


def _as_taken(value: Json, code: str, takes: list[str]) -> str:
    """What `as_taken` in the guest's arguments.R makes of plain values."""
    items = [item for item in (value if isinstance(value, list) else [value]) if item is not None]
    if items and all(isinstance(item, str) for item in items):
        if "datetime" in takes and "str" not in takes and all(map(_ISO_TIME.fullmatch, items)):
            return _times({"value": value})
        return f"factor({code})" if _first_of(takes, "factor", "list:str") == "factor" else code
    storage = {form.rpartition(":")[2] for form in takes if form.endswith((":integer", ":double"))}
    are_whole = all(type(item) in (int, float) and item % 1 == 0 and abs(item) < 2**31 - 1 for item in items)
    return f"as.integer({code})" if storage == {"integer"} and are_whole else code


def _first_of(takes: list[str], *forms: str) -> str:
    return next((form for form in takes if form in forms), "")


def _sequence(items: list[Json], takes: list[str]) -> str:
    wanted = _first_of(takes, "tuple", "array", "table", "list:str")
    if not items and "tuple" not in takes:
        return "character()" if "list:str" in takes else "numeric()"
    if wanted != "tuple" and items:
        if not any(isinstance(item, list | dict | _Source) for item in items):
            vector = f"c({', '.join('NA' if item is None else _value(item) for item in items)})"
            return _as_taken(items, vector, takes)
        if all(isinstance(item, list) and len(item) == len(items[0]) for item in items):
            return f"as.data.frame({_call('rbind', items)})" if wanted == "table" else _call("rbind", items)
        if all(isinstance(item, dict) and not {"$kind", "$step"} & item.keys() for item in items):
            keys = dict.fromkeys(key for item in items for key in item)
            return _call("data.frame", {key: [item.get(key) for item in items] for key in keys})
    return _call("list", items)


def _shape(form: JsonObject) -> str:
    kind, value, index = form["$kind"], form.get("value"), form.get("index")
    code = _value(value, [kind])
    if isinstance(index, str):
        code = f"data.frame({code}, row.names = {_text(index)}, check.names = FALSE)"
    elif index:
        code = f"`{'names' if kind == 'series' else 'rownames'}<-`({code}, {_value(index)})"
    if "column" in form:
        code += f"[, {_value(form['column'])}, drop = {_value(kind != 'table')}]"
    return f"`colnames<-`({code}, {_value(form['columns'])})" if form.get("columns") else code


def _times(form: JsonObject) -> str:
    texts = form["value"] if isinstance(form["value"], list) else [form["value"]]
    if ":" not in str(texts):
        return f"as.Date({_value(form['value'])})"
    moments = [text and datetime.fromisoformat(text) for text in texts]
    seconds = [each and each.replace(tzinfo=each.tzinfo or UTC).timestamp() for each in moments]
    zone = zone_with([each for each in moments if each and each.tzinfo])
    return f".POSIXct({_value(seconds)}, {_text(zone or 'UTC')})"


def _formula(form: JsonObject) -> str:
    code = _code(form["value"])
    if not (given := form.get("variables")):
        return code
    return f"with({_value(given, ['dict'])}, {code})"


def _factor(form: JsonObject) -> str:
    more = "".join(f", {key} = {_value(form[key])}" for key in ("levels", "ordered") if key in form)
    return f"factor({_value(form['value'])}{more})"


def _symbol(form: JsonObject) -> str:
    """Not every package exports its data sets, and data() finds them all."""
    package, _, name = form["value"].rpartition("::")
    if not package or package in ("base", "stats", "datasets", "graphics", "utils"):
        return _name(name)
    return f"get0({_text(name)}, ifnotfound = get(data({_text(name)}, package = {_text(package)})))"


def _code(text: str) -> str:
    """Text that is more than one line of code stays text until R parses it."""
    text = re.sub(r"^\s*lambda\b([^:]*):", r"function(\1)", text)
    return (
        text
        if re.fullmatch(r"[\w\s.~+*/^:|<>=!&,()-]*", text) and "\n" not in text
        else f"eval(str2lang({_text(text)}))"
    )


_KINDS: dict[str, Callable[[JsonObject], str]] = {
    **dict.fromkeys(("table", "array", "series"), _shape),
    **dict.fromkeys(("function", "expression"), lambda form: _code(form["value"])),
    **dict.fromkeys(("tuple", "list"), lambda form: _call("list", form["value"])),
    "formula": _formula,
    "factor": _factor,
    "symbol": _symbol,
    "missing": lambda form: "NA",
    "part": lambda form: _part(_value(form["value"]), form["path"]),
    "rds": lambda form: f"readRDS({_text(form['value'])})",
    "text": lambda form: f'paste(readLines({_text(form["value"])}), collapse = "\\n")',
    "integer": lambda form: f'`storage.mode<-`({_value(form["value"])}, "integer")',
    "set": lambda form: f"unique({_value(form['value'])})",
    "datetime": _times,
}


def _call(function: str, items: list[Json] | JsonObject) -> str:
    words = [f"{_name(k)} = {_value(v)}" for k, v in items.items()] if isinstance(items, dict) else map(_value, items)
    keeps_names = ", check.names = FALSE" if function == "data.frame" and items else ""
    return f"{function}({', '.join(words)}{keeps_names})"


def _text(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _name(name: str) -> str:
    if re.fullmatch(r"[A-Za-z][\w.]*", name, re.ASCII) and not _RESERVED.fullmatch(name):
        return name
    return "`" + _text(name)[1:-1].replace("`", "\\`") + "`"
