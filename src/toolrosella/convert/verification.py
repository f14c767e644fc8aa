"""Replay a toolkit's receipts, to see whether it still gives what its library gave."""

from collections.abc import Awaitable, Callable, Iterable, Iterator
from functools import partial

from toolrosella.convert.run.compare import difference
from toolrosella.convert.run.replay import Lane, in_lanes
from toolrosella.convert.run.trial import seconds_for
from toolrosella.runtime import Policy
from toolrosella.toolkit.findings import Drift, Verification
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.model import Receipt
from toolrosella.toolkit.site import Progress, allotted_cores, quiet
from toolrosella.toolkit.store import Store

_RECEIPTS_A_LANE = 10
_BUSY_MACHINE = 5  # times as long as at conversion


def verify(
    name: str,
    *,
    store: Store | None = None,
    sandbox: bool = True,
    network: bool = False,
    secrets: Iterable[str] = (),
    progress: Progress = quiet,
) -> Verification:
    """Replay every receipt of the toolkit `name`, and return those that have drifted."""
    toolkit = (store or Store.default()).open(name)
    policy = Policy(sandbox=sandbox, network=network, secrets=tuple(secrets))
    return verify_receipts(toolkit, toolkit.receipts(), policy, progress)


def verify_receipts(
    toolkit: Toolkit, receipts: list[Receipt], policy: Policy, progress: Progress = quiet
) -> Verification:
    manifest = toolkit.manifest
    effects = {tool.target: tool.effects for tool in manifest.tools}
    online = {target for target, each in effects.items() if each.network and not policy.network}
    wanted = [receipt for receipt in receipts if receipt.target not in online]
    drifted: list[Drift] = []

    async def replay(receipt: Receipt, lane: Lane) -> None:
        seconds = effects[receipt.target].seconds if receipt.target in effects else 0
        now = await lane.replay(receipt.steps, _BUSY_MACHINE * seconds_for(seconds))
        changed = "" if receipt.varies else difference(receipt.expected, now.witness, now.result, receipt.rtol)
        if fault := now.error or changed or now.witness.void:
            drifted.append(Drift(target=receipt.target, origin=receipt.origin, difference=fault))

    def jobs() -> Iterator[Callable[[Lane], Awaitable[None]]]:
        for number, receipt in enumerate(wanted, 1):
            progress("verify", f"{number} of {len(wanted)} receipts: {receipt.target}")
            yield partial(replay, receipt)

    if wanted:
        in_lanes(toolkit, manifest, policy, min(allotted_cores(), 1 + len(wanted) // _RECEIPTS_A_LANE), jobs())
    skipped = len(receipts) - len(wanted)
    return Verification(name=manifest.name, held=len(wanted) - len(drifted), drifted=drifted, skipped=skipped)
