"""The scripts of a project, each with a comment before every call."""

from dataclasses import dataclass

from msgspec.structs import replace

from toolrosella.adapters import adapters
from toolrosella.runtime.catalog import tools_by_name
from toolrosella.runtime.history import Served, as_served
from toolrosella.runtime.journal import Entry
from toolrosella.runtime.steps import steps_of
from toolrosella.sharing.project.comparing import FIGURE
from toolrosella.sharing.project.environments import Place
from toolrosella.sharing.project.inputs import ProjectInputs
from toolrosella.sharing.project.parts import Part
from toolrosella.sharing.script_steps import steps_for
from toolrosella.text import clean

MAX_OPENING = 600  # characters; a longer one gets a file of its own
_NOTES = {"hand_over": "For a later script", "taken_over": "From an earlier script"}


@dataclass
class Script:
    name: str
    place: Place
    files: dict[str, str]  # its text and that of its opening, by their names in the project
    calls: list[tuple[Entry, Served]]


def script_for(part: Part, number: int, place: Place, inputs: ProjectInputs, numbers: dict[float, int]) -> Script:
    """`numbers` counts the session's calls, by their times."""
    toolkit, language, by_note = place.toolkit, adapters()[part.process.language], {}

    def placed(entry: Entry, step: Served) -> Served:
        if entry.step.tool in _NOTES:
            return replace(step, note=_NOTES[entry.step.tool])
        note = f"Call {numbers[entry.time]}: {_about(entry)}"
        by_note[note] = entry
        figures = [name for name in entry.outputs if FIGURE.fullmatch(name)]
        return replace(
            inputs.placed(entry, step), note=note, values=f"values/{numbers[entry.time]}.txt", figures=figures
        )

    steps = list(map(as_served, steps_for(part.entries, tools_by_name(toolkit.manifest), placed)))
    code = language.render(toolkit.manifest, list(steps), toolkit.folder)
    code = code.replace(str(toolkit.folder), f"../{place.folder}")
    name = f"{number:02}-{toolkit.manifest.name}{language.suffix}"
    opening, mark, calls = code.partition(f"# {steps[0].note}\n")
    files = {name: code.lstrip()}
    if len(opening) > MAX_OPENING and place.rebuilding.include:
        first = place.rebuilding.include.format(f"../support/{name}")
        files = {name: f"{first}\n\n{mark}{calls}", f"support/{name}": opening.rstrip() + "\n"}
    # Where `self` has a step of its own, that has the note, and the next one the result.
    last = {step.values: step for step in steps}
    return Script(name, place, files, [(by_note[s.note], last[s.values]) for s in steps if s.note in by_note])


def _about(entry: Entry) -> str:
    step = entry.step
    about = {"run_code": "code"}.get(step.tool, step.tool)
    if step.tool == "map":
        about = f"{', '.join(each.tool for each in steps_of(step.args))} for each of {len(entry.items):,} items"
    failure = f", which ends in {entry.error} as it did then" if entry.error else ""
    return " ".join(clean(about + failure, 200).split())
