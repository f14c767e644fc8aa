"""`prove`: run the evidence that a conversion left, and keep the receipts."""

import time
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from toolrosella.convert.amending import Amendment, amending
from toolrosella.convert.budget import BACKSTOP, checked_time_limit
from toolrosella.convert.passes import Pass, prove_further
from toolrosella.errors import UsageError
from toolrosella.evidence.leads import MOST_LEADS
from toolrosella.evidence.schedule import Scope
from toolrosella.progress import Progress, quiet
from toolrosella.runtime.catalog import tools_by_name
from toolrosella.runtime.validation import suggestion
from toolrosella.toolkit.model import Manifest, Record, Status, Tool
from toolrosella.toolkit.store import Store

SECONDS_A_STEP = 300.0  # of `all`. After each, what it has proved is kept.
TOOLS_A_STEP = 400
_NO_LIMIT = 24 * 3600.0


class Proof(Record, kw_only=True, omit_defaults=False):
    name: str
    named: list[str]  # the tools that were asked for
    tools: dict[str, Status]  # those, and those whose status has changed
    reasons: dict[str, str]  # for each of those that is not verified
    counts: dict[str, int]  # of all its tools, by status
    pending: int  # tools with evidence that is still untried


def prove(
    name: str,
    tools: Sequence[str] = (),
    *,
    all: bool = False,
    budget: float | None = None,
    store: Store | None = None,
    sandbox: bool = True,
    network: bool = False,
    hosts: Iterable[str] = (),
    secrets: Iterable[str] = (),
    progress: Progress = quiet,
) -> Proof:
    """Try more evidence for these `tools` of the toolkit `name`, for the listed ones, or for `all`.

    What was tried is not tried again, so a proof that was interrupted goes on where it stopped.
    """
    if isinstance(tools, str) or (all and tools):
        raise UsageError("Name a list of tools or ask for all, not both.", "Leave out the names, or --all.")
    checked_time_limit(None, budget)
    store = store or Store.default()
    _named(store.open(name).manifest, tools)  # before any wait for the lock
    with amending(store, name, 4 * (budget or _NO_LIMIT), sandbox, network, hosts, secrets, progress) as amendment:
        before = amendment.earlier.manifest
        named = _named(before, tools)
        last = _as_it_stands(amendment)
        if all:
            last = _prove_all(amendment, last, budget or _NO_LIMIT)
        else:
            last = _prove_some(amendment, last, named or [tool for tool in before.tools if tool.listed], budget)
    statuses, asked = {tool.target: tool.status for tool in before.all_tools}, {tool.target for tool in named}
    told = [tool for tool in last.manifest.tools if tool.target in asked or tool.status != statuses.get(tool.target)]
    return Proof(
        name=before.name,
        named=[tool.name for tool in told if tool.target in asked],
        tools={tool.name: tool.status for tool in told},
        reasons={tool.name: tool.reason for tool in told if not tool.verified},
        counts=last.manifest.counts(),
        pending=sum(tool.pending for tool in last.manifest.tools),
    )


def _named(manifest: Manifest, names: Sequence[str]) -> list[Tool]:
    known = tools_by_name(manifest)
    if unknown := [name for name in names if name not in known]:
        cause = f"{manifest.name} has no tool {unknown[0][:200]!r}.{suggestion(unknown[0], known)}"
        raise UsageError(cause, f"`toolrosella tools {manifest.name} --all` shows them.")
    return [known[name] for name in names]


def _as_it_stands(amendment: Amendment) -> Pass:
    earlier = amendment.earlier
    tools = [] if amendment.has_other_packages else earlier.manifest.all_tools
    return Pass(
        earlier.hints(), amendment.findings, replace(earlier.manifest, tools=tools, withheld=[]), earlier.receipts()
    )


def _prove_some(amendment: Amendment, last: Pass, tools: list[Tool], budget: float | None) -> Pass:
    """With nothing left to try, or with the network, what failed before is tried again."""
    keys = {tool.key for tool in tools if not tool.verified and tool.status != "failed"}
    again = bool(amendment.context.network or amendment.context.hosts) or not any(tool.pending for tool in tools)
    return _step(amendment, last, Scope(budget or BACKSTOP, keys, files=MOST_LEADS, patient=True, again=again))


def _prove_all(amendment: Amendment, last: Pass, budget: float) -> Pass:
    """The tools that evidence names, a step at a time and best first; then the files that have not run whole."""
    end, seen = time.monotonic() + budget, set[str]()
    while True:
        waiting = [tool.key for tool in last.manifest.tools if tool.pending and tool.key not in seen][:TOOLS_A_STEP]
        seen.update(waiting)
        seconds = min(end - time.monotonic(), SECONDS_A_STEP)
        scope = Scope(seconds, set(waiting), files=MOST_LEADS) if waiting else Scope(seconds, set(), everything=True)
        before, last = _files_run(last), _step(amendment, last, scope)
        is_done = not waiting and _files_run(last) in (before, sum(len(each.evidence) for each in last.reports))
        if is_done or time.monotonic() >= end:
            return last


def _files_run(last: Pass) -> int:
    return sum(len(found.observation.run_whole) for found in last.findings)


def _step(amendment: Amendment, last: Pass, scope: Scope) -> Pass:
    proved = prove_further(amendment.context, last, scope)
    amendment.keep(proved, amendment.earlier.manifest.recipe_id)
    return proved
