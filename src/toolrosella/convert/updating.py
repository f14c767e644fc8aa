"""Convert a toolkit's source again and say what changed, or go back to the version before."""

import re
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from toolrosella.convert.conversion import convert
from toolrosella.convert.run.compare import brief
from toolrosella.convert.verification import Drift, failing_examples, policy_for, verify_receipts
from toolrosella.errors import ToolRosellaError, UsageError
from toolrosella.integrity import damage
from toolrosella.progress import Progress, quiet
from toolrosella.runtime import Policy
from toolrosella.toolkit.findings import Conversion, Problem
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.model import Manifest, Receipt, Record, SourceInfo, Tool
from toolrosella.toolkit.store import PREVIOUS, PROPOSED, Store, amendment_lock, in_use, remove_tree


class Update(Record, kw_only=True, omit_defaults=False):
    conversion: Conversion
    live: bool = False  # the new version is served
    versions: dict[str, list[str]] = msgspec.field(default_factory=dict)  # package -> [before, after]
    added: list[str] = msgspec.field(default_factory=list)
    removed: list[str] = msgspec.field(default_factory=list)
    changed: dict[str, str] = msgspec.field(default_factory=dict)  # target -> how its status, text or parameters differ
    results: list[Drift] = msgspec.field(default_factory=list)  # earlier receipts that now give something else
    failing: list[Problem] = msgspec.field(default_factory=list)  # the authors' examples that have begun to fail


class _Proposing(Store):
    """A conversion in it ends as a proposal. That stands for the toolkit until either is changed, so a yes that comes
    later is for the very version that was shown."""

    def publish(self, toolkit: Toolkit) -> None:
        self.propose(toolkit)

    def find(self, name: str) -> Toolkit | None:
        current, proposed = super().find(name), self.linked(name, PROPOSED)
        return proposed if current and proposed and _changed_at(proposed) > _changed_at(current) else current


def _changed_at(toolkit: Toolkit) -> float:
    return max(
        (path.stat().st_mtime for path in (toolkit.manifest_file, toolkit.hints_file) if path.exists()), default=0
    )


def update(
    name: str,
    *,
    source: str | None = None,
    yes: bool | Callable[[Update], bool] = False,
    store: Store | None = None,
    progress: Progress = quiet,
    **terms: Any,
) -> Update:
    """Convert the newest `source` (by default the toolkit's own) with the same hints, on the `terms` of `convert`.

    A version that could change what a caller gets goes live only with `yes`, which may be a function that asks.
    """
    store = store or Store.default()
    old, proposing = store.open(name), _Proposing(store.root)
    with in_use(old):
        before = old.manifest
        spec = source or _newest(before.asked_for)
        conversion = convert(spec, name=before.name, store=proposing, progress=progress, **terms)
        if conversion.failure or (new := proposing.open(name)).folder == old.folder:
            return Update(conversion=conversion)
        with in_use(new):
            found = _compared(old, new, replace(conversion, unchanged=False), policy_for(terms), progress)
            if not _needs_a_yes(found, before, new.manifest) or (yes(found) if callable(yes) else yes):
                store.publish(new)
                found = replace(found, live=True)
    store.sweep()
    return found


def rollback(name: str, *, store: Store | None = None) -> SourceInfo:
    """Serve the version before again, and give its source. The two change places, so a second rollback undoes it."""
    store = store or Store.default()
    name = store.open(name).folder.parent.name
    with amendment_lock(store.open(name)):
        if (previous := store.linked(name, PREVIOUS)) is None:
            raise ToolRosellaError(f"{name} has no earlier version.", "One is kept from its next update on.")
        if broken := damage(previous):
            cause = f"The earlier version of {name} cannot be served. {broken}"
            raise ToolRosellaError(cause, f"Name its source: `toolrosella update {name} --to SOURCE`.")
        store.publish(previous)
    store.sweep()
    return previous.manifest.asked_for


def _compared(old: Toolkit, new: Toolkit, conversion: Conversion, policy: Policy, progress: Progress) -> Update:
    was, now = _callable(old.manifest), _callable(new.manifest)
    differences = {target: _difference(was[target], tool) for target, tool in now.items() if target in was}
    versions = {
        each: [old.manifest.versions.get(each, ""), new.manifest.versions.get(each, "")]
        for each in old.manifest.versions | new.manifest.versions
    }
    known = {_without_numbers(each) for each in failing_examples(old.conversion().problems)}
    broken = {tool.target: tool.reason for tool in new.manifest.tools if tool.status == "failed" and tool.target in was}
    return Update(
        conversion=conversion,
        versions={package: pair for package, pair in sorted(versions.items()) if pair[0] != pair[1]},
        added=[target for target in now if target not in was],
        removed=[target for target in was if target not in now and target not in broken],
        changed={target: f"broken. {reason}" for target, reason in broken.items()}
        | {target: difference for target, difference in differences.items() if difference},
        results=_changed_results(old, new, old.receipts(), policy, progress),
        failing=[each for each in failing_examples(conversion.problems) if _without_numbers(each) not in known],
    )


def _without_numbers(problem: Problem) -> tuple[str, str]:
    """Lines move."""
    return problem.where, re.sub(r"\d+", "", problem.message)


def _needs_a_yes(found: Update, before: Manifest, after: Manifest) -> bool:
    """Additions need none."""
    now = _callable(after)
    has_lost = any(target not in now or _breaks(tool, now[target]) for target, tool in _callable(before).items())
    return bool(has_lost or found.results or found.failing)


def _breaks(was: Tool, now: Tool) -> bool:
    old, new = (tool.input_schema.get("properties", {}) for tool in (was, now))
    needs_more = set(now.input_schema.get("required", ())) - set(was.input_schema.get("required", ()))
    differs = any(name not in new or old[name].get("default") != new[name].get("default") for name in old)
    return bool(was.name != now.name or needs_more or differs)


def _newest(source: SourceInfo) -> str:
    """Without the version or commit that it was pinned to. A branch or a tag stays."""
    if source.key.startswith("bundle:"):
        raise UsageError(
            "This toolkit came from a bundle, and its source is not on this machine.",
            "Install a newer bundle with `toolrosella install BUNDLE --force`, or name the source with --to SOURCE.",
        )
    if source.kind in ("pypi", "conda"):
        return source.key
    return re.sub(r"@[0-9a-f]{7,40}$", "", source.spec) if source.kind == "git" else source.spec


def _changed_results(
    old: Toolkit, new: Toolkit, receipts: list[Receipt], policy: Policy, progress: Progress
) -> list[Drift]:
    known = _callable(new.manifest)
    borrowed: list[Path] = [
        each for each in old.files.glob("examples/*") if not (new.files / "examples" / each.name).exists()
    ]
    for folder in borrowed:
        shutil.copytree(folder, new.files / "examples" / folder.name, symlinks=True)
    try:
        return verify_receipts(new, [each for each in receipts if each.target in known], policy, progress).drifted
    finally:
        for folder in borrowed:
            remove_tree(new.files / "examples" / folder.name)


def _callable(manifest: Manifest) -> dict[str, Tool]:
    return {tool.target: tool for tool in manifest.tools if tool.status != "failed"}


def _difference(was: Tool, now: Tool) -> str:
    old, new = (tool.input_schema.get("properties", {}) for tool in (was, now))
    words = [f"{was.status} -> {now.status}"] if was.status != now.status else []
    words += [f"renamed from {was.name} to {now.name}"] if was.name != now.name else []
    words += ["new documentation"] if _told(was) != _told(now) else []
    words += [f"new parameter {name}" for name in new if name not in old]
    defaults = {name: [brief(each[name].get("default")) for each in (old, new)] for name in new if name in old}
    words += [f"default of {name} {before} -> {after}" for name, (before, after) in defaults.items() if before != after]
    return ", ".join(words + [f"no parameter {name}" for name in old if name not in new])


def _told(tool: Tool) -> tuple[str, str]:
    """Without the rest of its description, which follows its example and its status."""
    return tool.description.partition("\n")[0], tool.documentation
