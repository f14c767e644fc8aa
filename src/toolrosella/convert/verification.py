"""Replay a toolkit's receipts, to see whether it still gives what its library gave."""

from collections.abc import Awaitable, Callable, Iterable, Iterator
from functools import partial
from typing import Any

from msgspec.structs import replace

from toolrosella.convert.run.judging import fault_of, judge
from toolrosella.convert.run.replay import Replayer, in_lanes
from toolrosella.convert.run.trial import seconds_for
from toolrosella.convert.staleness import source_change
from toolrosella.cores import allotted_cores
from toolrosella.integrity import damage, why_broken
from toolrosella.progress import Progress, quiet
from toolrosella.runtime import Policy
from toolrosella.toolkit.findings import Problem
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.model import Origin, Receipt, Record
from toolrosella.toolkit.store import Store

_OF_THE_MACHINE = ("needs_network", "needs_gpu", "needs_device", "timeout", "resources")
_RECEIPTS_A_LANE = 10
_BUSY_MACHINE = 5  # times as long as at conversion


class Drift(Record, kw_only=True):
    """A receipt that no longer holds."""

    target: str
    origin: Origin
    difference: str


class Verification(Record, kw_only=True):
    name: str
    held: int
    drifted: list[Drift]
    skipped: int  # receipts that need the network, which was not granted
    outdated: str = ""  # how the toolkit is no longer what its source is


def verify(
    name: str,
    *,
    store: Store | None = None,
    sandbox: bool = True,
    network: bool = False,
    secrets: Iterable[str] = (),
    progress: Progress = quiet,
) -> Verification:
    """Replay every receipt of the toolkit `name`. Gives those that have drifted, and what has changed under it."""
    store = store or Store.default()
    toolkit = store.open(name)
    policy = Policy(sandbox=sandbox, network=network, secrets=tuple(secrets))
    found = verify_receipts(toolkit, toolkit.receipts(), policy, progress)
    # A toolkit that was only moved may well work.
    broken = why_broken(toolkit) if found.drifted or damage(toolkit) else ""
    return replace(found, outdated=broken or source_change(toolkit, store))


def policy_for(terms: dict[str, Any]) -> Policy:
    """For replays on the terms of a conversion."""
    secrets = tuple(terms.get("secrets", ()))
    return Policy(sandbox=terms.get("sandbox", True), network=terms.get("network", False), secrets=secrets)


def failing_examples(problems: list[Problem]) -> list[Problem]:
    """The authors' examples and tests that went wrong, and not for want of something that this machine lacks."""
    ran = (each for each in problems if each.stage == "observe" and each.where)
    return [each for each in ran if each.kind not in _OF_THE_MACHINE and not each.message.startswith("Skipped")]


def verify_receipts(
    toolkit: Toolkit, receipts: list[Receipt], policy: Policy, progress: Progress = quiet
) -> Verification:
    manifest = toolkit.manifest
    effects = {tool.target: tool.effects for tool in manifest.all_tools}
    online = {target for target, each in effects.items() if each.network and not policy.network}
    wanted = [receipt for receipt in receipts if receipt.target not in online]
    drifted: list[Drift] = []

    async def replay(receipt: Receipt, lane: Replayer) -> None:
        seconds = effects[receipt.target].seconds if receipt.target in effects else 0
        seconds = _BUSY_MACHINE * seconds_for(seconds)
        if receipt.varies:
            fault = fault_of(None, await lane.replay(receipt.steps, seconds, receipt.expected.edition))
        else:
            fault = (await judge(lane, receipt.steps, receipt.expected, seconds, receipt.masked, receipt.rtol)).fault
        if fault:
            drifted.append(Drift(target=receipt.target, origin=receipt.origin, difference=fault))

    def jobs() -> Iterator[Callable[[Replayer], Awaitable[None]]]:
        for number, receipt in enumerate(wanted, 1):
            progress("verify", f"{number} of {len(wanted)} receipts: {receipt.target}")
            yield partial(replay, receipt)

    if wanted:
        in_lanes(toolkit, manifest, policy, min(allotted_cores(), 1 + len(wanted) // _RECEIPTS_A_LANE), jobs())
    skipped = len(receipts) - len(wanted)
    return Verification(name=manifest.name, held=len(wanted) - len(drifted), drifted=drifted, skipped=skipped)
