"""Whether a call may go ahead."""

import os
import re

from toolrosella.runtime import risk
from toolrosella.runtime.calls import Ask
from toolrosella.runtime.paths import Paths
from toolrosella.runtime.policy import Policy
from toolrosella.runtime.session import Session
from toolrosella.runtime.values import strings
from toolrosella.toolkit.model import JsonObject, Tool

_WRITER = re.compile(r"(?i)write|save|export|dump|^to_")
_OUTPUT = re.compile(r"(?i)(^|_)(out|dest|dst|save)")


def output_names(tool: Tool, args: JsonObject) -> list[str]:
    return strings([args.get(name) for name in tool.effects.outputs]) if tool.effects.outputs else []


def replaced_files(tool: Tool, args: JsonObject, paths: Paths, session: Session) -> list[str]:
    """The user's own files that a call would write over."""
    if not paths.grants_writing:
        return []
    outputs = output_names(tool, args) if tool.effects.observed or tool.effects.outputs else _likely_outputs(tool, args)
    places = (paths.place_of(name) for name in outputs if "\0" not in name)
    return [
        place
        for place in places
        if os.path.isfile(place) and paths.granted_for_writing(place) and place not in session.written
    ]


def _likely_outputs(tool: Tool, args: JsonObject) -> list[str]:
    """For a tool that was never watched, its name and those of its parameters are all there is to go by."""
    is_writer = _WRITER.search(tool.target.rpartition(".")[2])
    return [text for name, text in args.items() if isinstance(text, str) and (is_writer or _OUTPUT.search(name))]


async def obtain_consent(
    toolkit: str,
    tool: Tool,
    args: JsonObject,
    risks: dict[str, str],
    policy: Policy,
    ask: Ask | None,
    decisions: dict[str, str],
) -> None:
    """Return if every risk is granted or approved, and raise if not. Either way, `decisions` says how."""
    open_risks = {name: phrase for name, phrase in risks.items() if not policy.allows(name)}
    decisions |= dict.fromkeys(risks.keys() - open_risks.keys(), "granted")
    if not open_risks:
        return
    answer = await ask(risk.question_about(toolkit, tool, args, open_risks)) if ask else None
    decisions |= dict.fromkeys(open_risks, {True: "approved", False: "declined", None: "refused"}[answer])
    if not answer:
        raise risk.refusal(tool.name, open_risks, answer)
