"""The host's part in `run_code`: the files, consent and libraries that code needs, and the tools that it used."""

import asyncio
import re
import shlex
from collections.abc import Callable

from toolrosella.errors import ToolRosellaError
from toolrosella.runtime.builtins import RUN_CODE
from toolrosella.runtime.calls import Caller, CallError, Reply
from toolrosella.runtime.policy import Policy
from toolrosella.runtime.session import Session
from toolrosella.runtime.validation import example_of
from toolrosella.runtime.values import containers, is_handle
from toolrosella.runtime.worker import Worker
from toolrosella.text import clean
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.model import JsonObject, Manifest, Tool

LANGUAGES = ("python", "r")
MAX_USED = 20
_MAKERS = {"table": "pandas", "series": "pandas", "array": "numpy"}  # of the values of these kinds
_NO_PACKAGE = re.compile("^ModuleNotFoundError|there is no package called")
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
        "the right to reach hosts": policy.hosts,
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
        for tool in tools[:MAX_USED]:
            reply.content.setdefault("used", {}).setdefault(tool.status, []).append(_as_used(tool))


def _as_used(tool: Tool) -> str:
    """An inherited method's target may be under another subclass than the one that the code used."""
    is_inherited = tool.kind == "method" and tool.identity.split(".")[-2:] != tool.target.split(".")[-2:]
    return tool.identity if is_inherited and tool.identity else tool.target


def drop_known_tables(reply: Reply, session: Session) -> None:
    """How a table was read is told once."""
    if tables := [summary for summary in reply.content.pop("tables", ()) if session.is_news(summary)]:
        reply.content["tables"] = tables


async def supply_libraries(
    calls: list[JsonObject], toolkit: Toolkit, manifest: Manifest, session: Session, caller: Caller
) -> list[str]:
    """Install what these calls of `run_code` lack for tables and plots. Returns what their reply is to say of it."""
    from toolrosella.packages import for_code

    given = containers([args.get("inputs") for args in calls])
    of_inputs = {_MAKERS.get(str(each.get("$kind"))) for each in given if isinstance(each, dict)}
    code = "\n".join(str(args.get("code")) for args in calls)
    if not (names := for_code.lacking(toolkit, manifest, code, list(filter(None, of_inputs)))):
        return []
    caller.activity = lambda: f"Installing {', '.join(names)}"
    try:
        pins = await asyncio.to_thread(for_code.add, toolkit, manifest, names, session.store, session.policy.sandbox)
    except (ToolRosellaError, OSError) as error:
        return [clean(f"{', '.join(names)} could not be installed: {error}", 400)]
    return [f"Installed for code: {', '.join(str(pin) for pin in pins if pin.name in names)}."] if pins else []


def advise_on_packages(reply: Reply, manifest: Manifest) -> None:
    if reply.failed and _NO_PACKAGE.search("{type} {message}".format(**reply.content["error"])):
        source, name = manifest.asked_for.spec, manifest.name
        command = shlex.join(["toolrosella", "convert", source, "--name", name, "--with", "PACKAGE"])
        advice = f"To add a package, give convert_repository this source and name, and `with`: {command}"
        reply.content["error"]["message"] += f"\n{advice}"
