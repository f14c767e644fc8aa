"""A call of a command tool as the line that a person would type."""

import shlex

from toolrosella.evidence.program import Program
from toolrosella.guests.protocol.command_line import order_for
from toolrosella.guests.protocol.failure import Failure
from toolrosella.toolkit.model import Json, JsonObject, Tool


def render(tool: Tool, args: JsonObject) -> str:
    program = Program.from_binding(tool.binding)
    own_names = {tool.renamed.get(name, name): _plain(value) for name, value in args.items()}
    try:
        order = order_for(tool.binding, own_names)
    except Failure as failure:
        return f"# {program.target} cannot be called so: {' '.join(str(failure).split())}"
    line = shlex.join([*(program.typed or [program.name]), *order.words])
    if order.text is not None:
        line = f"printf '%s\\n' {shlex.quote(order.text.removesuffix(chr(10)))} | {line}"
    for sign, file in (("<", order.source), (">", order.sink)):
        line += f" {sign} {shlex.quote(file)}" if file else ""
    copies = [shlex.join(["cp", "--", file, name]) for name, file in order.placed.items()]
    return " && ".join([*copies, line])


def _plain(value: Json) -> Json:
    """An earlier step's result has no spelling in a shell, so its name stands for it."""
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return f"RESULT_OF_{value['$step']}" if "$step" in value else value.get("value", value)
    return value
