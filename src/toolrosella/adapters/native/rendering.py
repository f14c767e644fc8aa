"""Steps as a shell script."""

import os
import shlex
from pathlib import Path

from toolrosella.adapters.programs.rendering import render as command_line
from toolrosella.guests.protocol.command_line import expand
from toolrosella.runtime.history import as_served
from toolrosella.toolkit.model import JsonObject, Manifest, Step


def render(manifest: Manifest, steps: list[Step], folder: Path | None = None) -> str:
    tools = {name: tool for tool in manifest.tools if tool.kind == "command" for name in (tool.name, tool.target)}
    lines = (
        "".join(shlex.join(["cp", "--", file, copy]) + "\n" for copy, file in as_served(step).copies.items())
        + (command_line(tools[step.tool], step.args) if step.tool in tools else f"# {step.tool!r} is not a program")
        for step in steps
    )
    bindings = [tools[step.tool].binding for step in steps if step.tool in tools]
    return "".join(line + "\n" for line in [*(_opening(bindings, folder) if folder else ()), *lines])


def _opening(bindings: list[JsonObject], folder: Path) -> list[str]:
    """The toolkit's programs rather than others of their names, among the files that they open."""
    programs = (expand(binding["command"][0], str(folder), str(folder / "source")) for binding in bindings)
    places = dict.fromkeys(filter(None, map(os.path.dirname, programs)))
    lines = ["set -e", *(f'export PATH={shlex.quote(place)}:"$PATH"' for place in places)]
    if own := next((binding for binding in bindings if binding.get("folder") is not None), None):
        tree, inside = shlex.quote(str(folder / own.get("tree", "source"))), shlex.quote(own["folder"] or ".")
        lines.append(f'copy=$(mktemp -d again-XXXXXX)/repository && cp -R {tree} "$copy" && cd "$copy"/{inside}')
        lines.append('echo "Working in $PWD" >&2')
    return lines
