"""`call`, `run` and `exec` as plain functions."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from toolrosella.adapters.examples import example_as_code
from toolrosella.blocking import wait_for
from toolrosella.progress import Progress, quiet
from toolrosella.runtime.builtins import MAX_CODE, RUN_CODE
from toolrosella.runtime.calls import Ask, Caller, Reply
from toolrosella.runtime.core import Runtime
from toolrosella.runtime.policy import Policy
from toolrosella.runtime.session import Session
from toolrosella.runtime.steps import as_steps, read_steps, run_steps
from toolrosella.runtime.toolbox import dispatch
from toolrosella.text import read_users_file
from toolrosella.toolkit.model import JsonObject, Step
from toolrosella.toolkit.store import Store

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
    """Run steps, or a file of them, in one worker. The replies end with the first failure."""
    parsed = read_steps(Path(steps)) if isinstance(steps, (Path, str)) else as_steps(steps)
    store = store or Store.default()
    toolkit = store.open(name)
    policy = (policy or Policy()).reading_here()

    async def running() -> list[Reply]:
        with (
            Session(toolkit.manifest.name, policy, store) as session,
            Runtime(toolkit, policy, ask=ask, session=session, as_code=example_as_code) as runtime,
        ):
            return await run_steps(
                parsed, lambda step, args: _perform(runtime, step, args, progress, step is parsed[-1])
            )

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
    args = {"code": code, "inputs": inputs or {}}
    return call(name, RUN_CODE.name, args, policy=policy, ask=ask, store=store, progress=progress)


async def _perform(runtime: Runtime, step: Step, args: JsonObject, progress: Progress, is_last: bool) -> Reply:
    caller = Caller(keep=step.name is not None, is_last=is_last)

    async def report() -> None:
        for tick in range(1, 1 << 30):
            await asyncio.sleep(PROGRESS_SECONDS)
            if caller.activity:  # until then, it may be waiting for the user's answer
                progress(step.tool, f"{tick * PROGRESS_SECONDS:.0f} s {caller.activity()}".strip())

    reporting = asyncio.create_task(report())
    try:
        return await dispatch(runtime, step.tool, args, caller)
    finally:
        reporting.cancel()
