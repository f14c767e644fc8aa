"""The host's part in `run_code`: the files that code names, the consent that it needs, and the tools that it used."""

import re
from collections.abc import Callable

from toolrosella.runtime.builtins import RUN_CODE
from toolrosella.runtime.calls import CallError, Reply
from toolrosella.runtime.policy import Policy
from toolrosella.runtime.validation import example_of
from toolrosella.runtime.values import is_handle
from toolrosella.runtime.worker import Worker
from toolrosella.toolkit.model import Tool

LANGUAGES = ("python", "r")
MAX_USED = 20
# Both languages quote alike. A comment is matched too, so that an apostrophe in it opens no text.
_QUOTED = re.compile(r'''#[^\n]*|""".*?"""|\'\'\'.*?\'\'\'|"((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)\'''', re.DOTALL)


def texts_in(code: str) -> list[str]:
    """The quoted texts that could be names of files as they stand."""
    texts = dict.fromkeys(found[1] or found[2] or "" for found in _QUOTED.finditer(code))
    if handle := next(filter(is_handle, texts), None):
        raise CallError("InvalidArguments", f'In code, {handle} is mere text. Give it as "inputs": {{"NAME": HANDLE}}.')
    return [text for text in texts if text.strip("./*") and "\\" not in text and "{" not in text]


def code_risks(policy: Policy, worker: Worker | None) -> dict[str, str]:
    """With none of these, code can do no more than the library's own."""
    rights = {
        "no sandbox": not policy.sandbox,
        "the network": policy.allows("network") or bool(worker and worker.alive and worker.has_borrowed_network),
        "the right to write your folders": policy.write,
        "your secrets": policy.secrets,
    }
    held = " and ".join(right for right, is_held in rights.items() if is_held)
    return {"code": f"runs the caller's own code with {held}"} if held else {}


def risks_after_code(tools: list[Tool], worker: Worker | None) -> dict[str, str]:
    """For a loan of the network. Earlier code may have left a thread, or changed a function, which would get it too."""
    if any(tool is RUN_CODE for tool in tools) or (worker and worker.alive and worker.has_run_code):
        return {"code": "shares its process with the caller's own code"}
    return {}


def add_tools_used(reply: Reply, identities: list[str], tool_for: Callable[[str], Tool | None]) -> None:
    """A failure names those that the caller may have meant."""
    tools = [tool for tool in map(tool_for, identities) if tool]
    if reply.failed:
        examples = [f"\n{tool.target} ({tool.status}). {example_of(tool)}" for tool in tools[:1] if tool.example]
        reply.content["error"]["message"] += "".join(examples)
    elif tools:
        reply.content["used"] = {tool.target: tool.status for tool in tools[:MAX_USED]}
