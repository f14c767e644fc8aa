"""Making a tool of a function in someone's own code. Its first call there gives the example."""

import json
from pathlib import Path

import msgspec
from msgspec.structs import replace

from toolrosella.blocking import wait_for
from toolrosella.convert.amending import Amendment
from toolrosella.convert.generate.functions import tool_name_of
from toolrosella.convert.generate.names import MAX_NAME, TOOL_NAME
from toolrosella.convert.passes import verify_findings
from toolrosella.convert.run import Verified
from toolrosella.errors import ToolRosellaError, UsageError
from toolrosella.evidence.schedule import Scope
from toolrosella.guests.protocol import GUESTS
from toolrosella.runtime import Policy, Runtime
from toolrosella.runtime.builtins import BUILT_IN, RUN_CODE
from toolrosella.runtime.toolbox import dispatch
from toolrosella.toolkit.hints import Example, Function
from toolrosella.toolkit.model import JsonObject, Tool, WorkerSpec

_MEND = "Define the function, and then call it once with a few values that are written out."
_LANGUAGES = "Write it in the toolkit's own language, which must be Python or R."


def expose(amendment: Amendment, example: Example, name: str, budget: float) -> Tool:
    """It takes the place of an earlier function of that name. Unless its example runs, nothing changes."""
    earlier, tool_name = amendment.earlier, tool_name_of(name)
    hints, tools = earlier.hints(), earlier.manifest.all_tools
    others = [each for each in hints.functions if tool_name_of(each.name) != tool_name]
    is_taken = tool_name in BUILT_IN or (others == hints.functions and any(each.name == tool_name for each in tools))
    if is_taken or not TOOL_NAME.fullmatch(tool_name):
        raise UsageError(
            f"A tool cannot be named {name[:80]!r}{', since that name is taken' if is_taken else ''}.",
            f"Give the function a name of its own, of up to {MAX_NAME} letters, digits and underscores.",
        )
    hints = replace(hints, functions=[*others, _function(amendment, example, name, budget)])
    settled = [] if amendment.has_other_packages else [each for each in tools if each.name != tool_name]
    receipts = [receipt for receipt in earlier.receipts() if receipt.target != tool_name]
    scope = Scope(budget, {tool_name})
    made = verify_findings(
        amendment.context, earlier.manifest.name, hints, amendment.findings, scope, Verified(settled, receipts)
    )
    tool = next(each for each in made.manifest.tools if each.target == tool_name)
    if not tool.example:
        cause = tool.reason.removeprefix("No example calls it, and made-up inputs failed: ")
        raise ToolRosellaError(f"The example of {name} does not work, so nothing was changed.\n{cause}", _MEND)
    amendment.keep(made)
    return tool


def _function(amendment: Amendment, example: Example, name: str, seconds: float) -> Function:
    context = amendment.context
    manifest = replace(amendment.earlier.manifest, workers=_workers(amendment))
    policy = Policy(network=context.network, secrets=context.secrets, sandbox=context.sandbox, timeout=seconds)

    async def described() -> JsonObject:
        with Runtime(context.toolkit, policy, replay=True, manifest=manifest) as runtime:
            if runtime.language != example.language or example.language not in ("python", "r"):
                raise UsageError(f"{manifest.name} cannot serve a function in {example.language}.", _LANGUAGES)
            probe = Path(GUESTS, example.language, "exposing.txt").read_text("utf-8")
            # The comment lets the runtime see which libraries the code imports.
            imports = "".join(f"# {line}\n" for line in example.code.splitlines() if "import" in line)
            args = {"code": imports + probe, "inputs": {"source": example.code, "name": name}}
            return (await dispatch(runtime, RUN_CODE.name, args)).content

    reply = wait_for(described())
    if error := reply.get("error"):
        cause = error["message"].partition("\nLine ")[0]
        raise ToolRosellaError(f"The code gives no tool, so nothing was changed.\n{error['type']}: {cause}", _MEND)
    try:
        told = {key: value for key, value in reply["result"].items() if value}
        code = "\n".join(example.code.split("\n")[: int(told.pop("lines", 0))]).rstrip() + "\n"
        told |= {"name": name, "code": code, "example": json.dumps(told.get("example", {}))}
        return msgspec.convert(told | {"language": example.language, "by": example.by}, Function)
    except (msgspec.ValidationError, AttributeError, TypeError, ValueError):
        raise ToolRosellaError(f"The example of {name} passes too much, or more than data.", _MEND) from None


def _workers(amendment: Amendment) -> dict[str, WorkerSpec]:
    built = (found.environment for found in amendment.findings if found.environment)
    return {key: spec for environment in built for key, spec in environment.workers.items()}
