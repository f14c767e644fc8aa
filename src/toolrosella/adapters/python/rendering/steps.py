"""Steps as statements."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from toolrosella.adapters.programs.rendering import render as command_line
from toolrosella.adapters.python.rendering.opening import opening
from toolrosella.adapters.python.rendering.research import Research
from toolrosella.adapters.python.rendering.script import Script, is_name
from toolrosella.adapters.python.rendering.values import Values
from toolrosella.errors import ToolRosellaError
from toolrosella.guests.protocol.readings import first_reading
from toolrosella.guests.protocol.values import rewrite, tagged
from toolrosella.guests.python.faults import Fault
from toolrosella.guests.python.worker.operating import CONVERSIONS, OPERATORS, SYNONYMS
from toolrosella.runtime.catalog import tools_by_name
from toolrosella.runtime.history import as_served
from toolrosella.runtime.steps import with_arguments
from toolrosella.runtime.values import containers
from toolrosella.toolkit.model import Json, JsonObject, Manifest, Step, Tool

_SIGNS = {
    "add": "+",
    "sub": "-",
    "mul": "*",
    "truediv": "/",
    "floordiv": "//",
    "mod": "%",
    "pow": "**",
    "matmul": "@",
    "lt": "<",
    "le": "<=",
    "eq": "==",
    "ne": "!=",
    "ge": ">=",
    "gt": ">",
    "and_": "&",
    "or_": "|",
    "xor": "^",
}
_BY_POSITION = re.compile(r"\s*\[\s*[-\d:]")


def render(manifest: Manifest, steps: list[Step], folder: Path | None = None) -> str:
    """It prints the result of each step that no other uses."""
    writer = _Writer(manifest, folder)
    flat = list(writer.flattened(steps))
    try:
        for place, step in enumerate(flat):
            writer.write(step, flat[place + 1 :])
    except (Fault, KeyError, TypeError, ValueError) as error:
        raise ToolRosellaError(f"The step {step.tool} cannot be written as Python: {error}") from None
    return writer.script.text(writer.opening())


class _Writer:
    def __init__(self, manifest: Manifest, folder: Path | None) -> None:
        config = next((spec.config for spec in manifest.workers.values() if "packages" in spec.config), {})
        prefixes = [prefix for spec in manifest.workers.values() for prefix in spec.prefixes]
        self.script = Script(config.get("packages", []), prefixes)
        self._research = Research(self.script, folder, config.get("loose", {}))
        self.script.written_out = self._research.lifted
        self._config, self._folder, self._runs_programs = config, folder, False
        self._tools = tools_by_name(manifest)
        self._variables: dict[str, str] = {}
        self._values = Values(
            self.script, self._variables, self.script.has_prefix("numpy"), "polars" in manifest.versions
        )

    def opening(self) -> list[str]:
        return opening(self._config, self._folder, self._runs_programs)

    def flattened(self, steps: list[Step], depth: int = 0) -> Iterator[Step]:
        """With each chain as its own steps, and `call_tool` as the call that it makes."""
        for place, step in enumerate(steps):
            if step.tool == "call_tool":
                step = Step(tool=step.args["tool"], args=step.args.get("args", {}), name=step.name)
            tool = self._tools.get(step.tool)
            if tool is None or tool.kind != "chain" or depth > 8:
                yield step
                continue
            inner = with_arguments([_apart(each, f"_{depth}_{place}") for each in tool.steps], step.args)
            yield from self.flattened([*inner[:-1], replace(inner[-1], name=step.name)], depth + 1)

    def write(self, step: Step, later: list[Step]) -> None:
        self._values.tables.places = as_served(step).places
        for copy, file in as_served(step).copies.items():
            self.script.statements.append(f"{self.script.symbol('shutil.copyfile')}({file!r}, {copy!r})")
        source = self._expression(step)
        if as_served(step).fails:
            self.script.statements.append(f"{self.script.helper('must_fail')}(lambda: {source})")
            return
        uses = [(other, each) for other in later for each in containers(other.args) if _refers(each, step.name)]
        if step.name is None or not uses:
            self.script.statements.append(f"{self.script.helper('show')}({source})")
            return
        tool = self._tools.get(step.tool)
        is_reread = len(uses) > 1 and tool is not None and re.search("generator|iterator", tool.example_result[:200])
        if is_reread or any(_is_by_position(other, reference) for other, reference in uses):
            source = f"{self.script.helper('kept')}({source})"
        self._variables[step.name] = self.script.new_name(step.name)
        self.script.statements.append(f"{self._variables[step.name]} = {source}")

    def _expression(self, step: Step) -> str:
        self._values.takes = ()
        if step.tool == "inspect":
            source = self._values.part(self._values.of(step.args["handle"]), step.args.get("path") or "")
            if step.args.get("save"):
                self.script.statements.append(f"{self.script.helper('save')}({source}, {step.args['save']!r})")
            return source
        if step.tool == "operate":
            return self._operation(step.args)
        tool = self._tools.get(step.tool)
        if tool is not None and tool.kind == "command":
            self._runs_programs = True
            run = self._values.call("subprocess.check_output", repr(command_line(tool, step.args)), shell=True)
            return f"{run}.decode()"
        return self._call(step.tool if "." in step.tool or tool is None else tool.target, tool, step.args)

    def _operation(self, args: JsonObject) -> str:
        name = SYNONYMS.get(args["op"], args["op"])
        first, *rest = map(self._values.of, args["args"])
        if name in _SIGNS and len(rest) == 1:
            return f"{f'({first})' if first.startswith('-') else first} {_SIGNS[name]} {rest[0]}"
        if name == "getitem":
            return f"{first}[{rest[0]}]"
        if name == "call":
            keywords = [f"**{self._values.of(args['kwargs'])}"] if args.get("kwargs") else []
            return f"{first}({', '.join([*rest, *keywords])})"
        if name not in (*OPERATORS, *CONVERSIONS, "next", "getattr", "setattr", "delattr"):
            raise ValueError(f"there is no operator {name!r}")
        return self._values.call(f"operator.{name}" if name in OPERATORS else name, first, *rest)

    def _call(self, path: str, tool: Tool | None, given: JsonObject) -> str:
        args = {tool.renamed.get(name, name) if tool else name: value for name, value in given.items()}
        if tool is not None and tool.kind == "script":
            return self._research.whole(path, self._keywords(args, tool.binding))
        owner, _, name = path.rpartition(".")
        if "self" in args and (tool is None or tool.kind == "method"):
            function = self._instance(owner, args.pop("self"), tool) + (f".{name}" if name != "__call__" else "")
        else:
            function = self.script.symbol(path)
        return self._applied(function, args, tool.binding if tool else {}, tool.input_schema if tool else {})

    def _instance(self, owner: str, given: Json, tool: Tool | None) -> str:
        if isinstance(given, dict) and given.keys() & {"$step", "$kind"}:
            return self._values.of(given)
        if not isinstance(given, dict):
            return self._values.call(owner, self._values.of(given))
        constructor = self._tools.get(owner)
        binding = tool.binding.get("constructor", {}) if tool else {}
        return self._applied(self.script.symbol(owner), given, binding, constructor.input_schema if constructor else {})

    def _applied(self, function: str, args: JsonObject, binding: JsonObject, schema: JsonObject) -> str:
        parameters = binding.get("parameters")
        rest = next((name for name, kind in parameters or () if kind == "var_positional"), "args")
        leading = [name for name, kind in parameters or () if kind in ("normal", "positional")]
        if "args" in args and all(name != "args" for name, _ in parameters or ()):
            args = {rest if name == "args" else name: value for name, value in args.items()}
        if not args:
            return f"{function}()" if parameters is not None else f"{self.script.helper('by_name')}({function}, {{}})"
        if parameters is None or (args.get(rest) and not set(leading) <= args.keys()):
            named = ", ".join(
                f"{name!r}: {self._argument(name, value, binding, name == rest)}" for name, value in args.items()
            )
            return f"{self.script.helper('by_name')}({function}, {{{named}}})"
        keywords, sources = dict(args), []
        only_by_position = {name for name, kind in parameters if kind == "positional"}
        for name in leading:
            # Compiled functions, whose defaults are unknown, often take no keywords.
            has_default = "default" in schema.get("properties", {}).get(name, {}) and name not in only_by_position
            if name not in keywords or (has_default and not args.get(rest)):
                break
            sources.append(self._argument(name, keywords.pop(name), binding))
        if rest in keywords and rest not in leading:
            items = self._argument(rest, keywords.pop(rest), binding, is_rest=True)
            sources.append(items[1:-1] if isinstance(args[rest], list) else f"*{items}")
        return f"{function}({', '.join(filter(None, [*sources, *self._keywords(keywords, binding)]))})"

    def _keywords(self, args: JsonObject, binding: JsonObject) -> list[str]:
        sources = {name: self._argument(name, value, binding) for name, value in args.items()}
        return [
            f"{name}={source}" if is_name(name) else f"**{{{name!r}: {source}}}" for name, source in sources.items()
        ]

    def _argument(self, name: str, value: Json, binding: JsonObject, is_rest: bool = False) -> str:
        takes = binding.get("takes", {}).get(name, [])
        self._values.takes = ["list", *(f"list:{form}" for form in takes)] if is_rest else takes
        # A reference to a step must not be read as a plain object.
        marked = rewrite(value, lambda item: tagged("part", item) if _refers(item) else item)
        return self._values.of(first_reading(marked, self._values.takes))


def _refers(value: Json, name: Json = ...) -> bool:
    return isinstance(value, dict) and "$step" in value and name in (..., value["$step"])


def _is_by_position(step: Step, reference: Json) -> bool:
    if step.tool == "operate" and step.args["op"] in ("getitem", "len"):
        return step.args["args"][0] is reference and not isinstance(step.args["args"][-1], str)
    own = step.args.get("path") if step.tool == "inspect" and step.args["handle"] is reference else ""
    return _BY_POSITION.match(reference.get("path") or own or "") is not None


def _apart(step: Step, ending: str) -> Step:
    """A chain's step, with names that no step around the chain has."""
    args = rewrite(step.args, lambda item: item | {"$step": item["$step"] + ending} if _refers(item) else item)
    return Step(tool=step.tool, args=args, name=step.name and step.name + ending)
