"""Rebuild a bundle's toolkit here, and verify it again.

A bundle gets the trust that a repository gets. Its source is read anew and its environments are built anew, so no
command, variable or readable path of a worker is taken from its records.
"""

import time
from collections.abc import Iterable
from pathlib import Path

from msgspec import MsgspecError, field
from msgspec.structs import replace

from toolrosella.convert.budget import checked_time_limit
from toolrosella.convert.findings_cache import relearnt
from toolrosella.convert.finish import finish
from toolrosella.convert.passes import Pass
from toolrosella.convert.verification import Drift, verify_receipts
from toolrosella.errors import ToolRosellaError, UsageError
from toolrosella.integrity import is_intact
from toolrosella.packages.cleaning import forget_spoiled
from toolrosella.packages.downloads.fetching import fetch_again
from toolrosella.packages.downloads.hosts import checked
from toolrosella.packages.sandboxing import ensure_sandbox
from toolrosella.progress import Progress, quiet
from toolrosella.runtime import Policy
from toolrosella.runtime.grants import grant
from toolrosella.sharing.bundles.claims import with_standing
from toolrosella.sharing.bundles.index import sha256_of
from toolrosella.sharing.bundles.reading import Bundle, Records
from toolrosella.text import clean
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.folder import Toolkit, write_json
from toolrosella.toolkit.model import Manifest, Record
from toolrosella.toolkit.store import NAME, Store

DEFAULT_TIME_LIMIT = 1800.0


class Installation(Record, kw_only=True, omit_defaults=False):
    name: str
    tools: dict[str, int]  # count by status, on this machine
    held: int = 0
    drifted: list[Drift] = field(default_factory=list)
    skipped: int = 0  # receipts that need the network, which was not granted
    versions: dict[str, list[str]] = field(default_factory=dict)  # package -> [in the bundle, here], where they differ
    unchanged: bool = False


def install(
    bundle: Path | str,
    *,
    name: str | None = None,
    force: bool = False,
    store: Store | None = None,
    sandbox: bool = True,
    network: bool = False,
    hosts: Iterable[str] = (),
    secrets: Iterable[str] = (),
    time_limit: float | None = None,
    progress: Progress = quiet,
) -> Installation:
    """Add a bundle's toolkit to the store. A tool whose receipt does not hold here is no longer verified.

    If most receipts fail, or anything else does, this raises and the store stays as it was.
    """
    path, store = Path(bundle).expanduser(), store or Store.default()
    if not path.is_file():
        raise UsageError(f"There is no file {path}.", "Give a bundle that `toolrosella export` wrote.")
    deadline = time.monotonic() + checked_time_limit(DEFAULT_TIME_LIMIT if time_limit is None else time_limit)
    hosts = checked(hosts)
    if sandbox:
        ensure_sandbox(progress)
    with store.scratch() as scratch:
        progress("unpack", path.name)
        opened, identity = Bundle(path, scratch), f"bundle:{sha256_of(path)}"
        if name is None and not NAME.fullmatch(opened.index.name):
            raise ToolRosellaError(f"{path.name} gives its toolkit no usable name.", "Choose one with --name.")
        name = opened.index.name if name is None else name
        if not force and (same := _same_or_none(store, name, identity)):
            return Installation(name=name, tools=same.counts(), unchanged=True)
        forget_spoiled(store.cache, store.find(name))
        with store.draft(name) as toolkit:
            records = opened.move_into(toolkit)
            fetch_again(toolkit, hosts, network, progress)
            # Shared caches are keyed by this, so the bundle must not choose it.
            source = replace(records.manifest.source, content_id=identity)
            context = Context(
                toolkit, source, scratch, store.cache, deadline, sandbox, network, tuple(secrets), progress=progress
            )
            done = _rebuild_and_verify(context, name, records)
            if not force:
                _same_or_none(store, name, identity)  # another job may have taken the name meanwhile
            store.publish(toolkit)
            grant(name, clear=True, store=store)  # they were given to other code, whatever source this claims
    return done


def _same_or_none(store: Store, name: str, identity: str) -> Manifest | None:
    """A toolkit that is damaged, or was moved, is installed again."""
    present = store.find(name)
    try:
        source = present.manifest.source if present else None
    except ToolRosellaError:
        if present and present.is_newer():
            raise
        return None
    if source and source.content_id != identity:
        raise ToolRosellaError(
            f"The name {name} is taken by a toolkit made from {source.spec}.",
            "Choose another with --name, or replace it with --force.",
        )
    return present.manifest if present and is_intact(present) else None


def _rebuild_and_verify(context: Context, name: str, records: Records) -> Installation:
    observed = {found.report.language: found.observation for found in records.findings}
    try:
        findings = relearnt(context, records.hints, observed)
    except MsgspecError as error:
        raise ToolRosellaError(f"A lock in the bundle cannot be read: {error}.", "Ask for a new export.") from None
    built = [found.environment for found in findings if found.environment]
    manifest = replace(
        records.manifest,
        name=name,
        source=context.source,
        workers={key: spec for each in built for key, spec in each.workers.items()},
        versions={package: version for each in built for package, version in each.versions.items()},
        substitutes=list(dict.fromkeys([*records.manifest.substitutes, *(s for e in built for s in e.substitutes)])),
    )
    manifest, receipts = with_standing(manifest, records.receipts, [])
    write_json(context.toolkit.manifest_file, manifest)
    policy = Policy(sandbox=context.sandbox, network=context.network, secrets=context.secrets)
    found = verify_receipts(Toolkit(context.toolkit.folder, context.toolkit.home), receipts, policy, context.progress)
    if len(found.drifted) > found.held:
        first = found.drifted[0]
        raise ToolRosellaError(
            f"{len(found.drifted)} of {len(found.drifted) + found.held} receipts do not hold on this machine, so "
            f"nothing was installed. The first, of {first.target}: {clean(first.difference, 600)}",
            "Convert its source here instead.",
        )
    manifest, receipts = with_standing(manifest, receipts, found.drifted)
    conversion = replace(
        records.conversion,
        name=name,
        source=context.source.spec,
        notes=[*records.conversion.notes, f"Installed from a bundle: {found.held} receipts held on this machine."],
    ).counting(manifest)
    finish(context.toolkit, Pass(records.hints, findings, manifest, receipts), conversion, recipe_id="")
    before, after = records.manifest.versions, manifest.versions
    pairs = {each: [before.get(each, ""), after.get(each, "")] for each in sorted(before | after)}
    return Installation(
        name=name,
        tools=manifest.counts(),
        held=found.held,
        drifted=found.drifted,
        skipped=found.skipped,
        versions={package: pair for package, pair in pairs.items() if pair[0] != pair[1]},
    )
