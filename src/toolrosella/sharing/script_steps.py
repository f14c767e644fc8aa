"""The journal's entries as the steps that an adapter writes down."""

import os
from collections.abc import Callable

from msgspec.structs import replace

from toolrosella.errors import ToolRosellaError
from toolrosella.guests.protocol.values import rewrite
from toolrosella.runtime.history import Served
from toolrosella.runtime.journal import Entry
from toolrosella.runtime.values import is_handle
from toolrosella.sharing.dependence import references
from toolrosella.toolkit.model import Json, JsonObject, Step, Tool

Placing = Callable[[Entry, Served], Served]  # gives a step the paths that its script is to use


def steps_for(entries: list[Entry], tools: dict[str, Tool], placed: Placing) -> list[Step]:
    """Named in order instead of by handle. A `self` that was built from arguments and used again gets its own step."""
    used = {handle for entry in entries for handle in references(entry.step)}
    names: dict[str, str] = {}
    steps: list[Step] = []

    def renamed(value: Json) -> Json:
        if not (isinstance(value, dict) and is_handle(value.get("$step"))):
            return value
        if value["$step"] not in names:
            raise ToolRosellaError("The call that made an object of this session is no longer in the journal.")
        return {"$step": names[value["$step"]]}

    def add(step: Served, handle: str | None) -> None:
        name = f"step{len(steps) + 1}"
        steps.append(replace(step, name=name if handle in used else None))
        names[handle or ""] = name

    for entry in entries:
        step = placed(entry, _as_served(entry, tools.get(entry.step.tool)))
        step = replace(step, args=rewrite(step.args, renamed), items=rewrite(step.items, renamed))
        if entry.built_self in used:
            owner = entry.step.tool.rpartition(".")[0]
            given = _constructor_arguments(step.args["self"], tools.get(owner))
            add(replace(step, tool=owner, args=given, fails=False, figures=[]), entry.built_self)
            step = replace(step, args=step.args | {"self": {"$step": names[entry.built_self]}}, copies={}, note="")
        add(step, entry.step.name)
    return steps


def _as_served(entry: Entry, tool: Tool | None) -> Served:
    """A default that named a file of the user's must lead there from any folder."""
    parameters = tool.input_schema.get("properties", {}) if tool else {}
    defaults = {name: schema.get("default") for name, schema in parameters.items() if name not in entry.step.args}
    own = {name: text for name, text in defaults.items() if type(text) is str and text in entry.inputs}
    step = Served(tool=entry.step.tool, args=entry.step.args | own, fails=bool(entry.error), items=entry.items)
    return replace(step, folder=os.path.basename(os.path.dirname(entry.files[-1]))) if step.tool == "map" else step


def _constructor_arguments(given: Json, constructor: Tool | None) -> JsonObject:
    """A value that is not an object of arguments is the first argument."""
    if isinstance(given, dict) and not given.keys() & {"$kind", "$step"}:
        return given
    return {next(iter(constructor.input_schema.get("properties", ()) if constructor else ()), "args"): given}
