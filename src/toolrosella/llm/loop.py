"""Reason, call, observe and revise, until the model answers or gets nowhere."""

import json
from collections.abc import Awaitable, Callable, Sequence

from toolrosella.llm.chat import Chat, ModelCall
from toolrosella.llm.failures import MalformedAnswer
from toolrosella.llm.window import Figure
from toolrosella.progress import Progress
from toolrosella.text import clean
from toolrosella.toolkit.model import JsonObject

MAX_IDLE_TURNS = 3
MAX_CALLS_A_TURN = 32
_REPEATED = "You have made this call before, with this reply. Do something else, or give your answer."
_TOO_MANY = {"error": {"type": "LimitExceeded", "message": f"Make at most {MAX_CALLS_A_TURN} calls at a time."}}
Perform = Callable[[ModelCall], Awaitable[tuple[JsonObject, Sequence[Figure]]]]


async def work_out(
    chat: Chat,
    perform: Perform,
    progress: Progress,
    checkpoint: Callable[[], None] = lambda: None,
    lasting: Callable[[str], str] = str,
) -> str:
    """The model's answer. Raises a ModelError at a limit, or after a few turns in a row that bring nothing new.

    `lasting` takes out of a reply's text what differs each time.
    """
    seen: set[str] = set()
    idle = 0
    while idle < MAX_IDLE_TURNS:
        turn = await chat.respond()
        if turn.text and not turn.calls and not turn.cut_off:
            return turn.text
        idle += 1
        if not turn.calls:
            chat.say("That reply was empty or cut off. Call a tool, or give a short answer.")
        elif turn.text:
            progress("reasoning", " ".join(clean(turn.text, 400).split()))
        for position, call in enumerate(turn.calls):
            reply, figures = await perform(call) if position < MAX_CALLS_A_TURN else (_TOO_MANY, ())
            key = json.dumps([call.tool, call.args, lasting(json.dumps(reply))], sort_keys=True)
            if key in seen and not _may_have_changed_something(reply):
                reply = reply | {"note": _REPEATED}
            else:
                idle = 0
            seen.add(key)
            chat.report(call, reply, figures)
            checkpoint()
    raise MalformedAnswer(
        f"The model {chat.model.name} made no progress in {MAX_IDLE_TURNS} turns: it repeats itself or says nothing.",
        "Reword the question, or pick a stronger model.",
    )


def _may_have_changed_something(reply: JsonObject) -> bool:
    """Each step of a simulation answers with nothing."""
    return "error" not in reply and reply.get("result") is None
