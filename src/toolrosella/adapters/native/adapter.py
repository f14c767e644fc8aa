"""C, C++ and Fortran behind the language protocol."""

import os
import shlex
from pathlib import Path

from msgspec.structs import replace

from toolrosella.adapters import programs as commands
from toolrosella.adapters.native import environment as building
from toolrosella.adapters.native import packaged
from toolrosella.adapters.native.diagnosis import diagnose
from toolrosella.adapters.native.environment import WORKER
from toolrosella.adapters.native.packaged import fetch
from toolrosella.adapters.native.sources import Sources, is_example
from toolrosella.adapters.native.survey import built_programs
from toolrosella.evidence.model import Environment, Observation, Survey
from toolrosella.guests.protocol.command_line import expand
from toolrosella.packages.failures import classify
from toolrosella.repository import about
from toolrosella.runtime.history import as_served
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, Module
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.model import JsonObject, Manifest, Step

__all__ = ["NAME", "analyze", "applies", "build", "diagnose", "fetch", "observe", "render", "survey"]

NAME = "native"


def applies(source: Path) -> bool:
    return (source / packaged.MARKER).is_file() or Sources(source).is_a_project()


def analyze(context: Context, hints: Hints) -> CodeReport:
    source = context.toolkit.source
    mains = Sources(source).mains
    return CodeReport(
        language=NAME,
        summary=about.summary(source),
        license=about.license_name(source),
        citation=about.citation(source),
        modules=[Module(name=file, file=file, role="example" if is_example(file) else "program") for file in mains],
    )


def build(context: Context, report: CodeReport, hints: Hints) -> Environment:
    return packaged.build(context, hints) if context.source.kind == "conda" else building.build(context, hints)


def survey(context: Context, report: CodeReport, environment: Environment) -> Survey:
    if context.source.kind == "conda":
        programs = packaged.programs(context)
    else:
        programs = built_programs(environment.programs, Sources(context.toolkit.source))
    found = commands.survey(context, programs, WORKER, environment.workers[WORKER])
    return replace(found, problems=[replace(each, kind=classify(each.log), language=NAME) for each in found.problems])


def observe(
    context: Context, report: CodeReport, environment: Environment, survey: Survey, hints: Hints, seconds: float
) -> Observation:
    return commands.observe(context, survey, WORKER, environment.workers[WORKER], hints, seconds)


def render(manifest: Manifest, steps: list[Step], folder: Path | None = None) -> str:
    tools = {name: tool for tool in manifest.tools if tool.kind == "command" for name in (tool.name, tool.target)}
    lines = (
        "".join(shlex.join(["cp", "--", file, copy]) + "\n" for copy, file in as_served(step).copies.items())
        + (commands.render(tools[step.tool], step.args) if step.tool in tools else f"# {step.tool!r} is not a program")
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
