"""A tool's example as code, for `describe_tool`."""

from contextlib import suppress

from msgspec.structs import replace

from toolrosella.adapters import adapters
from toolrosella.errors import ToolRosellaError
from toolrosella.guests.protocol.values import rewrite
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.model import AUTHORS, Json, Tool


def example_as_code(toolkit: Toolkit, tool: Tool) -> str:
    """Nothing for a whole script, whose code is a guide, or for steps that its language cannot spell."""
    spec = toolkit.manifest.workers.get(tool.worker)
    if not tool.example or tool.kind == "script" or not spec or not (language := adapters().get(spec.language)):
        return ""

    def located(value: Json) -> Json:
        if not (isinstance(value, str) and value.startswith(AUTHORS)):
            return value
        places = (base / value.removeprefix(AUTHORS) for base in (toolkit.files, toolkit.source))
        return next((str(place) for place in places if place.exists()), value)

    steps = [replace(step, args=rewrite(step.args, located)) for step in tool.example]
    with suppress(ToolRosellaError):
        return language.render(toolkit.manifest, steps, None).strip()
    return ""
