"""The short way for `check` when only Python code has changed since its last conversion.

The locked environment is made again without resolving, and the examples run side by side. No tool is proved, since
`check` needs only the schemas and what the library itself now gives.
"""

import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from toolrosella.convert.analyze import analyze
from toolrosella.convert.authors_hints import authors_hints
from toolrosella.convert.budget import BACKSTOP, DEFAULT_TIME_LIMIT
from toolrosella.convert.curation import curated, refuse_unmatched
from toolrosella.convert.environment import restore
from toolrosella.convert.findings_cache import cached_findings
from toolrosella.convert.observe import observe
from toolrosella.convert.passes import candidates_of, manifest_of
from toolrosella.convert.purpose import with_purpose
from toolrosella.convert.run.replay import load_sdk_meanwhile
from toolrosella.evidence.model import Findings, Observation
from toolrosella.evidence.schedule import Scope
from toolrosella.integrity import edited_source_files, stamped_source_files
from toolrosella.packages import sources
from toolrosella.packages.sources.listing import list_folder
from toolrosella.progress import Progress
from toolrosella.runtime import Policy
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, Problem, StageError
from toolrosella.toolkit.folder import Toolkit, write_json
from toolrosella.toolkit.model import Receipt
from toolrosella.toolkit.store import Store, in_use

_ONLY_CODE = re.compile(r"(?!(.*/)?setup\.py$).*\.(py|ipynb)")


@dataclass(frozen=True)
class Reading:
    """A working tree as `check` compares it."""

    toolkit: Toolkit
    results: list[Receipt]
    problems: list[Problem]


@contextmanager
def quick_reading(
    store: Store, name: str, folder: Path, policy: Policy, progress: Progress
) -> Iterator[Reading | None]:
    """None if it takes a whole conversion."""
    earlier = store.find(name)
    before = cached_findings(earlier) if earlier and _has_only_new_code(earlier, folder) else []
    if not earlier or len(before) != 1 or before[0].report.language != "python" or earlier.manifest.given:
        yield None
        return
    with in_use(earlier), store.scratch() as scratch, store.draft(name) as toolkit:
        source = sources.identify(str(folder), scratch, progress, store.cache)
        source.place(toolkit.source)
        shutil.copytree(earlier.files, toolkit.files, symlinks=True)
        for lock in earlier.folder.glob("*.lock.json"):
            (toolkit.folder / lock.name).write_bytes(
                lock.read_bytes().replace(bytes(earlier.folder), bytes(toolkit.folder))
            )
        terms = (time.monotonic() + DEFAULT_TIME_LIMIT, policy.sandbox, policy.network, policy.secrets)
        context = Context(toolkit, source.info, scratch, store.cache, *terms, progress=progress, side_by_side=True)
        try:
            reading = _read(context, earlier, before[0])
        except StageError:  # a conversion says why, and may mend it
            reading = None
        yield reading


def _has_only_new_code(earlier: Toolkit, folder: Path) -> bool:
    changed = {*edited_source_files(earlier), *(list_folder(folder).files.keys() - stamped_source_files(earlier))}
    return bool(changed) and all(map(_ONLY_CODE.fullmatch, changed)) and not earlier.conversion().failure


def _read(context: Context, earlier: Toolkit, before: Findings) -> Reading | None:
    hints = earlier.hints()
    reports = analyze(context, hints)
    if list(map(_needs, reports)) != [_needs(before.report)]:
        return None
    load_sdk_meanwhile()
    (built,) = with_purpose([restore(context, reports[0], hints)], hints)
    found = observe(context, built, hints, Scope(BACKSTOP))
    seen = found.observation
    # Schemas follow from examples, so those that only a further round ran count as they were.
    unrun = {each.file for each in found.report.evidence} - set(seen.ran)
    others = Observation(samples=[each for each in before.observation.samples if each.origin.file in unrun])
    candidates = candidates_of([replace(found, observation=seen.plus(others))], hints)
    tools = [each.tool for each in candidates]
    refuse_unmatched(authors_hints(context.toolkit.source), tools, context.toolkit.source)
    manifest = replace(manifest_of(context, earlier.manifest.name, hints, [found]), tools=tools)
    write_json(context.toolkit.manifest_file, curated(manifest, hints))
    results = [
        Receipt(target=each.tool.target, steps=sample.steps, expected=sample.expected, origin=sample.origin)
        for each in candidates
        for sample in each.samples
        if sample.expected and sample.origin.file not in unrun
    ]
    return Reading(context.toolkit, results, seen.problems)


def _needs(report: CodeReport) -> object:
    """What its environment depends on."""
    imports = set[str]().union(*(each.imports for each in report.modules), *(each.imports for each in report.evidence))
    return report.language, report.version, report.packages, report.import_roots, report.is_loose, imports
