"""Steps as a Python script. The host settles what each step calls and with what; guests/python/rendering spells it."""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from msgspec.structs import replace

from toolrosella import sandbox
from toolrosella.adapters.programs.loops import items_of, merged, steps_by_item
from toolrosella.adapters.programs.rendering import render as command_line
from toolrosella.errors import ToolRosellaError
from toolrosella.guests.protocol import GUESTS
from toolrosella.guests.protocol.readings import first_reading
from toolrosella.guests.protocol.values import rewrite, tagged
from toolrosella.packages import for_code
from toolrosella.runtime.catalog import tools_by_name
from toolrosella.runtime.history import as_served
from toolrosella.runtime.steps import steps_of, with_arguments
from toolrosella.runtime.values import containers
from toolrosella.tables.again import has_sandbox, read_again_into
from toolrosella.toolkit.model import Json, JsonObject, Manifest, Step, Tool

_BY_POSITION = re.compile(r"\s*\[\s*[-\d:]")


def render(manifest: Manifest, steps: list[Step], folder: Path | None = None) -> str:
    """It prints the result of each step that no other uses."""
    tools = tools_by_name(manifest)
    flat = list(_flattened(steps, tools))
    has_code = any(step.tool in ("run_code", "map") for step in flat)
    job = {
        "steps": [
            settled | (_loop(step, manifest) if step.tool == "map" else {})
            for step, settled in zip(flat, _all_settled(flat, tools), strict=True)
        ],
        "config": next((spec.config for spec in manifest.workers.values() if "packages" in spec.config), {}),
        "prefixes": [prefix for spec in manifest.workers.values() for prefix in spec.prefixes],
        "has_polars": "polars" in manifest.versions,
        "folder": str(folder or ""),
        "more_folders": list(map(str, for_code.folders(folder))) if folder and has_code else [],
        "more_packages": list(for_code.added(folder)) if folder and has_code else [],
    }
    with tempfile.TemporaryDirectory() as scratch:
        return _spelled(job, flat, Path(scratch).resolve(), folder)


def _spelled(job: JsonObject, steps: list[Step], scratch: Path, folder: Path | None) -> str:
    confinement = sandbox.Confinement(
        cwd=scratch,
        read=(*sandbox.own_python(), Path(GUESTS), *filter(None, [folder])),
        secrets=("LD_LIBRARY_PATH",),  # an interpreter from a cluster's module system needs it
        sandbox=has_sandbox(),
    )
    command = [sys.executable, "-I", "-B", GUESTS + "python/boot.py", "rendering"]
    with ExitStack() as cleanup:
        process = sandbox.start(command, confinement, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=None)
        pipes = cleanup.enter_context(process.popen)
        cleanup.callback(process.kill)

        def ask(message: Json) -> Json:
            assert pipes.stdin and pipes.stdout
            pipes.stdin.write(json.dumps(message).encode() + b"\n")
            pipes.stdin.flush()
            return json.loads(pipes.stdout.readline() or b"{}")

        answer = ask(job)
        while "table" in answer:
            into = Path(tempfile.mkdtemp(dir=scratch))
            read_again_into(into, answer["table"], answer["options"], as_served(steps[answer["step"]]).places)
            answer = ask(str(into))
    if "script" not in answer:
        raise ToolRosellaError(answer.get("error", "The program that writes scripts ended without one."))
    return str(answer["script"])


def _flattened(steps: list[Step], tools: dict[str, Tool], depth: int = 0) -> Iterator[Step]:
    """With each chain as its own steps, and `call_tool` as the call that it makes."""
    for place, step in enumerate(steps):
        if step.tool == "call_tool":
            step = Step(tool=step.args["tool"], args=step.args.get("args", {}), name=step.name)
        tool = tools.get(step.tool)
        if tool is None or tool.kind != "chain" or depth > 8:
            yield step
            continue
        inner = with_arguments([_apart(each, f"_{depth}_{place}") for each in tool.steps], step.args)
        yield from _flattened([*inner[:-1], replace(inner[-1], name=step.name)], tools, depth + 1)


def _apart(step: Step, ending: str) -> Step:
    """A chain's step, with names that no step around the chain has."""
    args = rewrite(step.args, lambda item: item | {"$step": item["$step"] + ending} if _refers(item) else item)
    return Step(tool=step.tool, args=args, name=step.name and step.name + ending)


def _loop(step: Step, manifest: Manifest) -> JsonObject:
    tools, served = tools_by_name(manifest), as_served(step)
    own = [_all_settled(list(_flattened(steps, tools)), tools) for steps in steps_by_item(step, manifest)]
    labels = {inner.name for inner in steps_of(step.args)}
    named = (each["$step"] for each in containers(step.args) if isinstance(each, dict) and "$step" in each)
    return {
        "steps": merged(own),
        "items": list(items_of(step).items()),
        "folders": f"{served.folder}/{{:0{len(str(len(served.items)))}}}",
        "objects": [name for name in dict.fromkeys(named) if name not in labels],
    }


def _all_settled(steps: list[Step], tools: dict[str, Tool]) -> list[JsonObject]:
    return [_settled(step, steps[place + 1 :], tools) for place, step in enumerate(steps)]


def _settled(step: Step, later: list[Step], tools: dict[str, Tool]) -> JsonObject:
    tool = tools.get(step.tool)
    uses = [(other, each) for other in later for each in containers(other.args) if _refers(each, step.name)]
    is_shared = len(uses) > 1 and tool is not None and re.search("generator|iterator", tool.example_result[:200])
    return {
        "tool": step.tool,
        "args": step.args,
        "name": step.name if uses else None,
        "is_reread": bool(is_shared) or any(_is_by_position(other, reference) for other, reference in uses),
        **{key: getattr(as_served(step), key) for key in ("fails", "copies", "needs", "note", "values", "figures")},
        "line": command_line(tool, step.args) if tool and tool.kind == "command" else "",
        "callee": _callee_of(step, tool, tools),
    }


def _callee_of(step: Step, tool: Tool | None, tools: dict[str, Tool]) -> JsonObject:
    """A method's has the callee that makes its `owner`, or else an `instance`."""
    path = step.tool if "." in step.tool or tool is None else tool.target
    args = {tool.renamed.get(name, name) if tool else name: value for name, value in step.args.items()}
    binding = tool.binding if tool else {}
    instance = args.pop("self", None) if tool is None or tool.kind == "method" else None
    callee = _callee(path, args, binding, tool)
    if isinstance(instance, dict) and not instance.keys() & {"$step", "$kind"}:
        owner = path.rpartition(".")[0]
        return callee | {"owner": _callee(owner, instance, binding.get("constructor", {}), tools.get(owner))}
    return callee | {"instance": instance}


def _callee(path: str, args: JsonObject, binding: JsonObject, tool: Tool | None) -> JsonObject:
    """Arguments are read here, since what a text means can depend on the user's files."""
    parameters, is_script = binding.get("parameters"), tool is not None and tool.kind == "script"
    rest = next((name for name, kind in parameters or () if kind == "var_positional"), "args")
    if all(name != "args" for name, _ in parameters or ()):
        args = {rest if name == "args" else name: value for name, value in args.items()}
    takes = {name: binding.get("takes", {}).get(name, []) for name in args}
    if rest in args and not is_script and [rest, "normal"] not in (parameters or ()):
        takes[rest] = ["list", *(f"list:{form}" for form in takes[rest])]
    properties = tool.input_schema.get("properties", {}) if tool else {}
    return {
        "path": path,
        "is_script": is_script,
        "args": {name: first_reading(rewrite(value, _marked), takes[name]) for name, value in args.items()},
        "takes": takes,
        "parameters": parameters,
        "rest": rest,
        "defaults": [name for name, schema in properties.items() if "default" in schema],
        "owner": None,
        "instance": None,
    }


def _marked(item: Json) -> Json:
    """A reference to a step must not be read as a plain object."""
    return tagged("part", item) if _refers(item) else item


def _refers(value: Json, name: Json = ...) -> bool:
    return isinstance(value, dict) and "$step" in value and name in (..., value["$step"])


def _is_by_position(step: Step, reference: Json) -> bool:
    if step.tool == "operate" and step.args["op"] in ("getitem", "len"):
        return step.args["args"][0] is reference and not isinstance(step.args["args"][-1], str)
    own = step.args.get("path") if step.tool == "inspect" and step.args["handle"] is reference else ""
    return _BY_POSITION.match(reference.get("path") or own or "") is not None
