"""Convert a toolkit's source again, and say what changed."""

import re
import shutil
from pathlib import Path
from typing import Any

import msgspec

from toolrosella.convert.conversion import convert
from toolrosella.convert.run.compare import brief
from toolrosella.convert.verification import Drift, verify_receipts
from toolrosella.errors import UsageError
from toolrosella.progress import Progress, quiet
from toolrosella.runtime import Policy
from toolrosella.toolkit.findings import Conversion
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.model import Manifest, Receipt, Record, SourceInfo, Tool
from toolrosella.toolkit.store import Store, in_use, remove_tree


class Update(Record, kw_only=True, omit_defaults=False):
    conversion: Conversion
    versions: dict[str, list[str]] = msgspec.field(default_factory=dict)  # package -> [before, after]
    added: list[str] = msgspec.field(default_factory=list)
    removed: list[str] = msgspec.field(default_factory=list)
    changed: dict[str, str] = msgspec.field(default_factory=dict)  # target -> how its status or parameters differ
    results: list[Drift] = msgspec.field(default_factory=list)  # earlier receipts that now give something else


def update(
    name: str, *, source: str | None = None, store: Store | None = None, progress: Progress = quiet, **terms: Any
) -> Update:
    """Convert the newest `source` (by default the toolkit's own) with the same hints, on the `terms` of `convert`."""
    store = store or Store.default()
    old = store.open(name)
    with in_use(old):
        before, receipts = old.manifest, old.receipts()
        conversion = convert(
            source or _newest(before.asked_for), name=before.name, store=store, progress=progress, **terms
        )
        if conversion.failure or conversion.unchanged:
            return Update(conversion=conversion)
        new = store.open(name)
        policy = Policy(
            sandbox=terms.get("sandbox", True),
            network=terms.get("network", False),
            secrets=tuple(terms.get("secrets", ())),
        )
        results = _changed_results(old, new, receipts, policy, progress)
    store.sweep()
    was, now = _callable(before), _callable(new.manifest)
    differences = {target: _difference(was[target], tool) for target, tool in now.items() if target in was}
    versions = {
        each: [before.versions.get(each, ""), new.manifest.versions.get(each, "")]
        for each in before.versions | new.manifest.versions
    }
    return Update(
        conversion=conversion,
        versions={package: pair for package, pair in sorted(versions.items()) if pair[0] != pair[1]},
        added=[target for target in now if target not in was],
        removed=[target for target in was if target not in now],
        changed={target: difference for target, difference in differences.items() if difference},
        results=results,
    )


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
    words += [f"new parameter {name}" for name in new if name not in old]
    defaults = {name: [brief(each[name].get("default")) for each in (old, new)] for name in new if name in old}
    words += [f"default of {name} {before} -> {after}" for name, (before, after) in defaults.items() if before != after]
    return ", ".join(words + [f"no parameter {name}" for name in old if name not in new])
