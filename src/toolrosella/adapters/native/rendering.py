"""Steps as a shell script."""

import os
import shlex
from pathlib import Path

from toolrosella.adapters.programs.loops import folders_of, steps_by_item
from toolrosella.adapters.programs.rendering import render as command_line
from toolrosella.guests.protocol.command_line import expand
from toolrosella.runtime.history import as_served
from toolrosella.runtime.steps import steps_of
from toolrosella.toolkit.model import JsonObject, Manifest, Step, Tool

_ITEM = """item() {  # the commands of one item of a map, whose new files go to its folder
  before=$(ls -A)
  sh -ec "$2" || echo "The item $1 failed." >&2
  ls -A | grep -vxF "$before" | while read -r new; do mkdir -p "$1" && mv "./$new" "$1"; done
}"""


def render(manifest: Manifest, steps: list[Step], folder: Path | None = None) -> str:
    tools = {name: tool for tool in manifest.tools if tool.kind == "command" for name in (tool.name, tool.target)}
    lines = (
        (f"\n# {step.note}\n" if step.note else "")
        + "".join(shlex.join(["cp", "--", file, copy]) + "\n" for copy, file in step.copies.items())
        + (_loop(step, manifest, tools) if step.tool == "map" else _line(step, tools))
        for step in map(as_served, steps)
    )
    called = [each for step in steps for each in (steps_of(step.args) if step.tool == "map" else [step])]
    bindings = [tools[step.tool].binding for step in called if step.tool in tools]
    is_placed = any(as_served(step).note for step in steps)  # a project lays out the files itself
    opening = [*(_opening(bindings, folder, is_placed) if folder else ()), *([_ITEM] if called != steps else ())]
    return "".join(line + "\n" for line in [*opening, *lines])


def _line(step: Step, tools: dict[str, Tool]) -> str:
    return command_line(tools[step.tool], step.args) if step.tool in tools else f"# {step.tool!r} is not a program"


def _loop(step: Step, manifest: Manifest, tools: dict[str, Tool]) -> str:
    commands = ("\n".join(_line(each, tools) for each in steps) for steps in steps_by_item(step, manifest))
    return "\n".join(shlex.join(["item", *pair]) for pair in zip(folders_of(step), commands, strict=True))


def _opening(bindings: list[JsonObject], folder: Path, is_placed: bool) -> list[str]:
    """The toolkit's programs rather than others of their names, among the files that they open."""
    programs = (expand(binding["command"][0], str(folder), str(folder / "source")) for binding in bindings)
    places = dict.fromkeys(filter(None, map(os.path.dirname, programs)))
    lines = ["set -e", *(f'export PATH={shlex.quote(place)}:"$PATH"' for place in places)]
    own = next((binding for binding in bindings if binding.get("folder") is not None), None)
    if own and not is_placed:
        tree, inside = shlex.quote(str(folder / own.get("tree", "source"))), shlex.quote(own["folder"] or ".")
        lines.append(f'copy=$(mktemp -d again-XXXXXX)/repository && cp -R {tree} "$copy" && cd "$copy"/{inside}')
        lines.append('echo "Working in $PWD" >&2')
    return lines
