"""`check`: convert a working tree apart from the store's toolkits, and compare it with its committed record."""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from msgspec import field
from msgspec.structs import replace

from toolrosella.convert import lockfile
from toolrosella.convert.conversion import convert
from toolrosella.convert.lockfile import LockFile, RecordedResult, RecordedTool
from toolrosella.convert.rechecking import Reading, quick_reading
from toolrosella.convert.run.compare import brief, difference
from toolrosella.convert.verification import Drift, failing_examples, policy_for, verify_receipts
from toolrosella.errors import UsageError
from toolrosella.packages.source import toolkit_name
from toolrosella.progress import Progress, quiet
from toolrosella.runtime import Policy
from toolrosella.runtime.validation import in_words
from toolrosella.toolkit.findings import Problem
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.model import Record
from toolrosella.toolkit.store import Store, in_use


class Check(Record, kw_only=True, omit_defaults=False):
    ok: bool = False
    lock: str
    recorded: bool = False
    summary: str = ""
    failure: Problem | None = None  # it does not convert
    failing: list[Problem] = field(default_factory=list)  # the authors' examples
    tools: list[str] = field(default_factory=list)  # a sentence for each difference from the record
    results: list[str] = field(default_factory=list)


class _Checks(Store):
    """Inside a store, with its cache. Nothing is served from it, and no hint or lesson of the user's is in it."""

    @property
    def cache(self) -> Path:
        return Store(self.root.parent).cache


def check(
    folder: Path | str = ".",
    *,
    record: bool = False,
    store: Store | None = None,
    progress: Progress = quiet,
    **terms: Any,
) -> Check:
    """Whether the folder's tools and results are those of its toolrosella.lock, and its own examples pass.

    With `record`, that file is written instead, unless an example fails. `terms` are those of `convert`.
    """
    folder = Path(folder).expanduser().resolve()
    if not folder.is_dir():
        raise UsageError(f"There is no folder {folder}.", "Give the folder of a repository.")
    path = folder / lockfile.FILE_NAME
    earlier = _if_readable(path) if record else lockfile.read_lock(path)
    checks = _Checks((store or Store.default()).root / "checks")
    checks.root.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    name = f"{toolkit_name(folder.name)[:80]}-{hashlib.sha256(bytes(folder)).hexdigest()[:8]}"
    policy = policy_for(terms)
    with ExitStack() as held:
        is_plain = not record and not terms.get("budget") and not terms.get("hosts")
        reading = held.enter_context(quick_reading(checks, name, folder, policy, progress)) if is_plain else None
        if reading is None:
            conversion = convert(folder, name=name, store=checks, afresh=True, progress=progress, **terms)
            if conversion.failure:
                return Check(lock=str(path), failure=conversion.failure)
            held.enter_context(in_use(toolkit := checks.open(name)))
            reading = Reading(toolkit, toolkit.receipts(), [*conversion.problems, *_broken_chains(toolkit)])
        now, failing = lockfile.lock_of(reading.toolkit.manifest, reading.results), failing_examples(reading.problems)
        tools = list(_changed_tools(earlier, now, reading.toolkit)) if earlier else []
        results = _changed_results(earlier, now, reading.toolkit, policy, progress) if earlier else []
    if recorded := record and not failing:
        lockfile.write_lock(path, now)
    counted = now if record or not earlier else earlier
    return Check(
        ok=recorded or not (failing or tools or results),
        lock=str(path),
        recorded=recorded,
        summary=f"{len(counted.tools)} tools and {sum(len(tool.results) for tool in counted.tools.values())} results",
        failing=failing,
        tools=tools,
        results=results,
    )


def _if_readable(path: Path) -> LockFile | None:
    try:
        return lockfile.read_lock(path)
    except UsageError:
        return None


def _broken_chains(toolkit: Toolkit) -> list[Problem]:
    hinted = {chain.name for chain in toolkit.hints().chains}
    broken = (tool for tool in toolkit.manifest.tools if tool.target in hinted and not tool.held)
    return [Problem(stage="observe", where=f"the chain {tool.target}", message=tool.reason) for tool in broken]


def _changed_tools(was: LockFile, now: LockFile, toolkit: Toolkit) -> Iterator[str]:
    reasons = {tool.name: tool.reason for tool in toolkit.manifest.tools}
    for name in sorted(was.tools | now.tools):
        if name not in now.tools:
            yield f"{name} no longer works. {reasons[name]}" if name in reasons else f"{name} is gone."
        elif name not in was.tools:
            yield f"{name} is new."
        else:
            yield from (f"{name}: {change}" for change in _changes(was.tools[name], now.tools[name]))


def _changes(was: RecordedTool, now: RecordedTool) -> Iterator[str]:
    for key in ("target", "description"):
        if getattr(was, key) != getattr(now, key):
            yield f"its {key} was {brief(getattr(was, key))}, and is now {brief(getattr(now, key))}"
    for name in was.parameters | now.parameters:
        old, new = (tool.parameters.get(name, {}) | {"required": name in tool.required} for tool in (was, now))
        if name not in was.parameters or name not in now.parameters:
            yield f"the parameter {name} is {'new' if name in now.parameters else 'gone'}"
            continue
        changed = [key for key in old | new if old.get(key) != new.get(key)]
        if "anyOf" in changed and in_words(old) != in_words(new):
            yield f"{name} took {in_words(old)}, and now takes {in_words(new)}"
            changed = [key for key in changed if key not in ("anyOf", "type")]
        for key in changed:
            yield f"`{key}` of {name} was {brief(old.get(key))}, and is now {brief(new.get(key))}"


def _changed_results(was: LockFile, now: LockFile, toolkit: Toolkit, policy: Policy, progress: Progress) -> list[str]:
    """A recorded call that the examples have just made needs no replay."""
    drifted, unseen = [], []
    for name in was.tools.keys() & now.tools.keys():
        for result in was.tools[name].results:
            receipt = result.receipt(now.tools[name].target)
            found = [_difference(result, each) for each in now.tools[name].results if each.steps == result.steps]
            if not found:
                unseen.append(receipt)
            elif all(found):
                drifted.append(Drift(target=receipt.target, origin=receipt.origin, difference=found[0]))
    drifted += verify_receipts(toolkit, unseen, policy, progress).drifted
    return sorted({f"{each.target} ({each.origin.file}): {each.difference}" for each in drifted})


def _difference(was: RecordedResult, now: RecordedResult) -> str:
    if was.varies or now.varies:
        return "" if was.varies else "its result now differs between runs"
    return difference(was.gives, replace(now.gives, plain=[]), None, was.rtol, was.masked)
