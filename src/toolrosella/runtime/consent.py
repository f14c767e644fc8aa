"""Whether a call may go ahead."""

import os

from toolrosella.runtime import risk
from toolrosella.runtime.calls import Ask
from toolrosella.runtime.paths import Paths
from toolrosella.runtime.policy import Policy
from toolrosella.runtime.session import Session
from toolrosella.runtime.values import strings
from toolrosella.toolkit.model import JsonObject, Tool


def output_names(tool: Tool, args: JsonObject) -> list[str]:
    return strings([args.get(name) for name in tool.effects.outputs]) if tool.effects.outputs else []


def replaced_files(outputs: list[str], paths: Paths, session: Session) -> list[str]:
    """The user's own files that a call would write over."""
    places = (paths.place_of(name) for name in outputs if "\0" not in name)
    return [
        place
        for place in places
        if os.path.isfile(place) and paths.granted_for_writing(place) and place not in session.written
    ]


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
