"""Steps as a Java program."""

import json
import re
from pathlib import Path

from toolrosella.adapters.programs.rendering import render as command_line
from toolrosella.errors import ToolRosellaError
from toolrosella.runtime.history import as_served
from toolrosella.toolkit.model import Json, JsonObject, Manifest, Step, Tool

_SPECIAL = {"NaN": "NaN", "Infinity": "POSITIVE_INFINITY", "-Infinity": "NEGATIVE_INFINITY"}
_FROM_TEXT = {
    "java.io.File": "new java.io.File({})",
    "java.nio.file.Path": "java.nio.file.Path.of({})",
    "java.util.Date": "java.util.Date.from(java.time.ZonedDateTime.parse({}).toInstant())",
    "java.util.Calendar": "java.util.GregorianCalendar.from(java.time.ZonedDateTime.parse({}))",
    "java.util.GregorianCalendar": "java.util.GregorianCalendar.from(java.time.ZonedDateTime.parse({}))",
    "java.util.TimeZone": "java.util.TimeZone.getTimeZone({})",
    "java.math.BigInteger": "new java.math.BigInteger({})",
    "char[]": "{}.toCharArray()",
    "byte[]": "{}.getBytes()",
    "char": "{}.charAt(0)",
    "java.lang.Character": "{}.charAt(0)",
    "java.io.Reader": "new java.io.FileReader({})",
    "java.io.Writer": "new java.io.FileWriter({})",
    "java.io.InputStream": "new java.io.FileInputStream({})",
    "java.io.OutputStream": "new java.io.FileOutputStream({})",
    "java.math.BigDecimal": "new java.math.BigDecimal({})",
}
_NUMBERS = {"long": "{}L", "float": "{}f", "double": "{}d", "short": "(short) {}", "byte": "(byte) {}"}
_OPERATORS = {"add": "+", "sub": "-", "mul": "*", "mod": "%", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_OPERATORS |= {"truediv": "/ (double)"}


def render(manifest: Manifest, steps: list[Step], folder: Path | None = None) -> str:
    if any(step.tool == "map" for step in steps):
        raise ToolRosellaError("A map cannot be written as Java.", "Take the steps from `toolrosella history --json`.")
    renderer = _Renderer(manifest)
    body = "".join(f"        {_copies(step)}{renderer.statement(step, step is steps[-1])}\n" for step in steps)
    main = "public static void main(String[] arguments) throws Exception"
    return f"public class Steps {{\n    {main} {{\n{body}    }}\n}}\n"


def _copies(step: Step) -> str:
    line = "Files.write(Path.of({}), Files.readAllBytes(Path.of({})));"
    line = re.sub("Files|Path", r"java.nio.file.\g<0>", line)
    return "".join(line.format(*map(json.dumps, pair)) + "\n        " for pair in as_served(step).copies.items())


class _Renderer:
    def __init__(self, manifest: Manifest) -> None:
        self._tools = {
            path: tool for tool in reversed(manifest.tools) for path in (*tool.aliases, tool.target, tool.name)
        }

    def statement(self, step: Step, is_last: bool) -> str:
        tool = self._tools.get(step.tool)
        if tool and tool.kind == "command":
            line = _text(command_line(tool, step.args))
            return f'new ProcessBuilder("sh", "-c", {line}).inheritIO().start().waitFor();'
        target = tool.target if tool and step.tool == tool.name else step.tool
        code, returns = self._expression(target, tool, step.args)
        if returns == "void" or (not is_last and (not step.name or (not returns and "self" in step.args))):
            return f"{code};"
        if is_last:
            return f"System.out.println(java.util.Arrays.deepToString(new Object[] {{{code}}}));"
        return f"var {_name(step.name or '')} = {code};"

    def _expression(self, target: str, tool: Tool | None, args: JsonObject) -> tuple[str, str]:
        """The code, and its type if that is known."""
        if target == "inspect":
            return self._part(self._value(args.get("handle"), ""), args.get("path") or ""), "Object"
        if target == "operate":
            values = [self._value(each, "") for each in args.get("args", [])]
            op = str(args.get("op"))
            code = f" {_OPERATORS[op]} ".join(values) if op in _OPERATORS else f"{_name(op)}({', '.join(values)})"
            return code, "Object"
        given = {name: value for name, value in args.items() if name != "self"}
        overloads = [
            each for each in (tool.binding.get("overloads", []) if tool else []) if set(given) <= set(each["types"])
        ]
        overload: JsonObject = min(
            overloads, key=lambda each: (len(each["types"]), _misfits(each["types"], given)), default={}
        )
        if overload:
            words = [self._value(given[name], kind) for name, kind in overload["types"].items() if name in given]
        else:
            words = [self._value(each, "") for each in given.get("args", given.values())]
        owner, _, name = target.rpartition(".")
        call = f"({', '.join(words)})"
        if tool.kind == "constructor" if tool else name[:1].isupper():
            return f"new {_path(target)}{call}", target
        receiver = self._value(args["self"], owner) if "self" in args else _path(owner)
        return f"{receiver}.{_name(name)}{call}", overload.get("returns", "")

    def _value(self, value: Json, kind: str) -> str:
        if isinstance(value, dict):
            return self._from_object(value, kind)
        if isinstance(value, list):
            return self._from_list(value, kind)
        if isinstance(value, str):
            return _from_text(value, kind)
        if value is None or isinstance(value, bool):
            return json.dumps(value)
        if kind == "java.util.Random":
            return f"new java.util.Random({value}L)"
        plain = kind.removeprefix("java.lang.").lower()
        number = int(value) if plain in ("int", "integer", "long", "short", "byte") else value
        return _NUMBERS.get(plain, "{}L" if isinstance(number, int) and abs(number) >= 2**31 else "{}").format(number)

    def _from_list(self, items: list[Json], kind: str) -> str:
        if array := re.fullmatch(r"(.+)(?:\[\]|\.\.\.)", kind):
            return (
                f"new {re.sub('<.*>', '', array[1])}[] {{{', '.join(self._value(each, array[1]) for each in items)}}}"
            )
        inner = re.search(r"<(?:\? extends )?(.+)>", kind)
        listed = f"java.util.Arrays.asList({', '.join(self._value(each, inner[1] if inner else '') for each in items)})"
        return f"new java.util.{'LinkedHashSet' if 'Set' in kind.partition('<')[0] else 'ArrayList'}<>({listed})"

    def _from_object(self, value: JsonObject, kind: str) -> str:
        inner = value.get("value")
        if "$step" in value:
            return self._part(_name(value["$step"]), value.get("path", ""))
        match value.get("$kind"):
            case None if kind in self._tools:
                return self._expression(kind, self._tools[kind], value)[0]
            case None:
                return self._map(list(value.items()))
            case "dict":
                return self._map(list(inner.items()) if isinstance(inner, dict) else inner or [])
            case "typed":
                return self._value(inner, _path(value["type"]))
            case "symbol":
                return _path(str(inner))
            case "function":
                return re.sub(r"^\s*lambda\b([^:]*):", r"(\1) ->", re.sub(r"[^\w\s.,:()\[\]*/%+<>=!-]", "", str(inner)))
            case "text":
                return f"java.nio.file.Files.readString(java.nio.file.Path.of({_text(str(inner))}))"
            case "part":
                return self._part(self._value(inner, ""), value["path"])
        return self._value(inner, kind)

    def _map(self, pairs: list[Json]) -> str:
        entries = (f"java.util.Map.entry({self._value(key, '')}, {self._value(item, '')})" for key, item in pairs)
        return f"new java.util.HashMap<>(java.util.Map.ofEntries({', '.join(entries)}))"

    def _part(self, whole: str, path: str) -> str:
        for name, index, key in re.findall(r"""(\w+)|\[(\d+)\]|\[["']([^"']*)["']\]""", path):
            getter = f"get{name}".lower()
            known = next((each for each in self._tools if each.lower().endswith(f".{getter}")), "")
            whole += (
                f"[{index}]"
                if index
                else f".get({_text(key)})"
                if key
                else f".{known.rpartition('.')[2]}()"
                if known
                else f".{name}"
            )
        return whole


def _misfits(types: dict[str, str], given: JsonObject) -> int:
    def fits(value: Json, kind: str) -> bool:
        if isinstance(value, dict) and value.get("$kind") == "typed":
            return bool(kind == value["type"])
        if isinstance(value, list):
            return not value or (kind.endswith("[]") and fits(value[0], kind[:-2])) or "<" in kind
        usual = {bool: "boolean", int: "int", float: "double", str: "java.lang.String"}.get(type(value))
        return kind == usual if usual else "." in kind and not kind.endswith("]")

    return sum(not fits(value, types[name]) for name, value in given.items())


def _from_text(text: str, kind: str) -> str:
    if text in _SPECIAL and kind.lower().endswith(("double", "float")):
        return f"{kind.rpartition('.')[2].title()}.{_SPECIAL[text]}"
    if kind in _FROM_TEXT:
        return _FROM_TEXT[kind].format(_text(text))
    if kind.startswith("java.time."):
        return f"{_path(kind)}.{'of' if 'Zone' in kind and 'Date' not in kind else 'parse'}({_text(text)})"
    is_constant = "." in kind and not kind.startswith("java.lang.") and text.isidentifier()
    return f"{_path(kind)}.{text}" if is_constant else _text(text)


def _text(text: str) -> str:
    return json.dumps(text)


def _name(name: str) -> str:
    return re.sub(r"\W|^(?=\d)", "_", name)


def _path(path: str) -> str:
    return re.sub(r"[^\w.$\[\]]", "_", path)
