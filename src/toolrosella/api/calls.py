"""`call`, `run` and `exec` as plain functions."""

import asyncio
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from toolrosella.adapters.examples import example_as_code
from toolrosella.blocking import wait_for
from toolrosella.errors import UsageError
from toolrosella.progress import Progress, quiet
from toolrosella.runtime.builtins import BUILT_IN, IN_THE_PROCESS, MAX_CODE, RUN_CODE
from toolrosella.runtime.calls import Ask, Caller, Reply
from toolrosella.runtime.core import Runtime
from toolrosella.runtime.policy import Policy
from toolrosella.runtime.session import Session
from toolrosella.runtime.steps import as_steps, read_steps, run_steps
from toolrosella.runtime.toolbox import Toolbox, dispatch
from toolrosella.runtime.values import handles_in
from toolrosella.text import read_users_file
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.model import JsonObject, Step
from toolrosella.toolkit.store import NAME, Store

if TYPE_CHECKING:
    from toolrosella.gateway import Gateway

PROGRESS_SECONDS = 5.0


def call(
    name: str,
    tool: str,
    args: JsonObject | None = None,
    *,
    save: Path | str | None = None,
    policy: Policy | None = None,
    ask: Ask | None = None,
    store: Store | None = None,
    progress: Progress = quiet,
) -> JsonObject:
    """Call one tool of the toolkit `name`, and return the reply. A failure is a reply with `error`.

    Handles end with the call, so `save` names a file for the whole result, in the format of its suffix.
    """
    steps = [Step(tool=tool, args=args or {}, name="result" if save else None)]
    if save:
        steps.append(Step(tool="inspect", args={"handle": {"$step": "result"}, "save": str(save)}))
    reply, *saving = run(name, steps, policy=policy, ask=ask, store=store, progress=progress)
    for later in saving:
        reply |= {key: reply.get(key, []) + later[key] for key in ("files", "warnings") if key in later}
        if "error" in later:
            reply["error"] = later["error"]
    return reply


def run(
    name: str,
    steps: Sequence[Step | JsonObject] | Path | str,
    *,
    policy: Policy | None = None,
    ask: Ask | None = None,
    store: Store | None = None,
    progress: Progress = quiet,
) -> list[JsonObject]:
    """Run steps, or a file of them, in one session. The replies end with the first failure.

    A step may call another toolkit, as TOOLKIT:TOOL.
    """
    parsed = read_steps(Path(steps)) if isinstance(steps, (Path, str)) else as_steps(steps)
    store = store or Store.default()
    toolkit = store.open(name)
    policy = (policy or Policy()).reading_here()

    async def running() -> list[Reply]:
        with Session(toolkit.manifest.name, policy, store) as session, _toolbox(toolkit, session, parsed) as toolbox:

            async def perform(step: Step, args: JsonObject) -> Reply:
                tool = step.tool if isinstance(toolbox, Runtime) else _qualified(step.tool, args, name, store)
                caller = Caller(ask, keep=step.name is not None, is_last=step is parsed[-1])
                return await _perform(toolbox, tool, args, caller, progress)

            return await run_steps(parsed, perform)

    return [reply.content for reply in wait_for(running())]


def exec(
    name: str,
    code: str | Path,
    inputs: JsonObject | None = None,
    *,
    policy: Policy | None = None,
    ask: Ask | None = None,
    store: Store | None = None,
    progress: Progress = quiet,
) -> JsonObject:
    """Run statements, or the file at a Path, in the toolkit `name`, and return the reply."""
    if isinstance(code, Path):
        code = read_users_file(
            code, 4 * MAX_CODE, if_unreadable="Give a file of code.", if_too_large="Keep data in files."
        )
    if not code.strip():
        raise UsageError(
            "The code is empty.", "Give statements to run. If they are in a file, check that it was saved."
        )
    args = {"code": code, "inputs": inputs or {}}
    return call(name, RUN_CODE.name, args, policy=policy, ask=ask, store=store, progress=progress)


def _toolbox(toolkit: Toolkit, session: Session, steps: list[Step]) -> "Runtime | Gateway":
    if not any(_names_a_toolkit(step.tool, step.args, session.store) for step in steps):
        return Runtime(toolkit, session.policy, session=session, as_code=example_as_code)
    from toolrosella.gateway import Gateway

    return Gateway(session)


def _names_a_toolkit(tool: str, args: JsonObject, store: Store) -> bool:
    """A target may have colons too, as `pwr::pwr.t.test` has."""
    inner = [args, *args["steps"]] if isinstance(args.get("steps"), list) else [args]
    names = [tool, *(each.get("tool") for each in inner if tool in ("map", "call_tool") and isinstance(each, dict))]
    prefixes = (re.match(rf"({NAME.pattern}):(?!:)", str(name)) for name in names)
    return any(prefix and store.find(prefix[1]) for prefix in prefixes) or (tool in BUILT_IN and "toolkit" in args)


def _qualified(tool: str, args: JsonObject, home: str, store: Store) -> str:
    """An object is inspected or operated on where it is."""
    is_on_values = tool in IN_THE_PROCESS and not handles_in(args)
    needs_home = tool not in BUILT_IN or tool in ("run_code", "map") or is_on_values
    return f"{home}:{tool}" if needs_home and not _names_a_toolkit(tool, args, store) else tool


async def _perform(toolbox: Toolbox, tool: str, args: JsonObject, caller: Caller, progress: Progress) -> Reply:
    async def report() -> None:
        for tick in range(1, 1 << 30):
            await asyncio.sleep(PROGRESS_SECONDS)
            if caller.activity:  # until then, it may be waiting for the user's answer
                progress(tool, f"{tick * PROGRESS_SECONDS:.0f} s {caller.activity()}".strip())

    reporting = asyncio.create_task(report())
    try:
        return await dispatch(toolbox, tool, args, caller)
    finally:
        reporting.cancel()
