"""One conversion, from what the user typed to a published toolkit."""

import errno
import hashlib
import shutil
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from toolrosella import __version__
from toolrosella.convert.authors_hints import authors_hints, hand_on, without_authors
from toolrosella.convert.budget import checked_time_limit
from toolrosella.convert.download import borrow_evidence, download, earlier_toolkit
from toolrosella.convert.stopwatch import Stopwatch
from toolrosella.errors import ToolRosellaError, UsageError
from toolrosella.evidence.model import ReleaseInstead, Sample
from toolrosella.integrity import altered_files, damage, is_intact
from toolrosella.packages import sources
from toolrosella.packages.downloads import kept
from toolrosella.packages.downloads.hosts import checked
from toolrosella.packages.downloads.terms import hosts_to_offer, notes_on, refuse_unless_enforced
from toolrosella.packages.indexes import without_credentials
from toolrosella.packages.sandboxing import ensure_sandbox
from toolrosella.progress import Progress, quiet
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import Conversion, Problem, StageError
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.hints import Hints, read_hints
from toolrosella.toolkit.model import EDITION, STATUSES, SourceInfo, Tool
from toolrosella.toolkit.store import Store

if TYPE_CHECKING:
    from toolrosella.convert.advice import Adviser


@dataclass(frozen=True)
class _ConversionTerms:
    hints: Hints
    budget: float | None
    rounds: int
    network: bool
    secrets: tuple[str, ...]
    model: str
    hosts: tuple[str, ...]

    def recipe_id(self, source: SourceInfo, hints: Hints) -> str:
        recipe = [__version__, source.content_id, hints, self.budget, self.rounds, self.network, self.secrets]
        return hashlib.sha256(msgspec.json.encode([*recipe, self.model, *self.hosts], order="sorted")).hexdigest()[:32]


def convert(
    source: str | Path,
    *,
    name: str | None = None,
    hints: Hints | Path | str | None = None,
    without: Collection[str] = (),
    keep: bool = False,
    together_with: Iterable[str] = (),
    budget: float | None = None,
    rounds: int = 3,
    force: bool = False,
    afresh: bool = False,
    store: Store | None = None,
    sandbox: bool = True,
    network: bool = False,
    hosts: Iterable[str] = (),
    secrets: Iterable[str] = (),
    model: str | None = None,
    deepwiki: bool = False,
    time_limit: float | None = None,
    memory: int | None = None,
    progress: Progress = quiet,
) -> Conversion:
    """Convert a source into a toolkit of the store. A job that fails says why in `failure`; wrong usage raises.

    With `afresh`, no proof of an earlier conversion is replayed, so the tools follow from the source and hints alone.
    `without` names keys of the toolkit's hints to take back. With `keep`, it is stored even if nothing can be called.
    """
    store, watch, adviser = store or Store.default(), Stopwatch(progress), _adviser(model, deepwiki)
    time_limit = checked_time_limit(time_limit, budget, has_model=adviser is not None)
    given = hints if isinstance(hints, Hints) else read_hints(Path(hints)) if hints else Hints()
    given = given.plus(Hints(together_with=[together_with] if isinstance(together_with, str) else list(together_with)))
    refuse_unless_enforced(hosts := checked(hosts), sandbox)
    model = adviser.model_name if adviser else ""
    terms = _ConversionTerms(given, budget and float(budget), rounds, network, tuple(secrets), model, hosts)
    content_id = ""
    try:
        if sandbox:
            ensure_sandbox(progress)
        with store.scratch() as scratch:
            found = sources.identify(str(source), scratch, watch, store.cache)
            name, content_id = found.info.name if name is None else name, found.info.content_id
            earlier, present = earlier_toolkit(store, name, found.info), store.find(name)
            hints = (present.hints() if present else Hints()).reset(without, Hints()).plus(given)
            is_same = earlier and not force and earlier.manifest.recipe_id == terms.recipe_id(found.info, hints)
            if earlier and is_same and is_intact(earlier):
                return watch.stamp(replace(earlier.conversion(), unchanged=True))
            hints = without_authors(hints, present.source) if present else hints
            job = _Converter(
                store, name, found, hints, terms, earlier, adviser, watch, time_limit, sandbox, memory, afresh, keep
            )
            try:
                return job.convert(found)
            except ReleaseInstead as release:
                return job.convert(sources.identify(release.spec, scratch, watch, store.cache))
    except UsageError:
        raise
    except (ToolRosellaError, OSError) as error:
        return watch.stamp(replace(failed(str(source), name, _as_problem(error, watch.stage)), content_id=content_id))


def failed(source: str, name: str | None, failure: Problem) -> Conversion:
    counts: dict[str, int] = dict.fromkeys(STATUSES, 0)
    return Conversion(name=name or "", source=without_credentials(source), tools=counts, failure=failure)


@dataclass
class _Converter:
    store: Store
    name: str
    given: sources.Source
    hints: Hints
    terms: _ConversionTerms
    earlier: Toolkit | None
    adviser: "Adviser | None"
    watch: Stopwatch
    time_limit: float
    sandbox: bool
    memory: int | None
    afresh: bool
    keep: bool
    authors: Hints = field(default_factory=Hints)  # of the source given, even where a release takes its place

    def convert(self, source: sources.Source) -> Conversion:
        with self.store.scratch() as scratch, self.store.draft(self.name) as toolkit:
            context = Context(
                toolkit,
                source.info,
                scratch,
                self.store.cache,
                self.watch.start + self.time_limit,
                self.sandbox,
                self.terms.network,
                self.terms.secrets,
                self.memory,
                progress=self.watch,
                upstream=source.upstream,
                hosts=self.terms.hosts,
                given=None if source is self.given else self.given.info,
            )
            notes = download(context, source, self.given)
            if source is self.given:
                self.authors = authors_hints(toolkit.source)
            else:
                hand_on(self.authors, toolkit.source)
            return self._stages(context, notes)

    def _stages(self, context: Context, notes: list[str]) -> Conversion:
        # Imported here, so that an unchanged source is answered at once.
        from toolrosella.convert.account import account
        from toolrosella.convert.analyze import fetch_packages
        from toolrosella.convert.companions import offer_locks, refuse_if_lacking
        from toolrosella.convert.curation import curated
        from toolrosella.convert.finish import finish
        from toolrosella.convert.passes import Passes
        from toolrosella.convert.patched import patch_notes
        from toolrosella.convert.preview import Preview
        from toolrosella.convert.review import Review
        from toolrosella.convert.run.replay import load_sdk_meanwhile
        from toolrosella.packages.cleaning import forget_spoiled

        load_sdk_meanwhile()
        adviser, terms = self.adviser, self.terms
        forget_spoiled(context.cache, self.store.find(self.name))
        fetch_packages(context)
        if self.hints.evidence:
            notes += borrow_evidence(context, self.hints.evidence)
        offer_locks(self.earlier, context.toolkit, self.hints, context.source.content_id)
        if self.earlier and not self.afresh and not terms.network:
            kept.carry_over(self.earlier, context.toolkit, anew=terms.hosts)
        with Preview(self.store, context, self.watch.start) as preview:
            remembered = [] if self.afresh else _remembered(self.earlier, context.toolkit)
            passes = Passes(context, self.name, terms.budget, remembered, preview.show)
            review = Review(context, passes.make, adviser, terms.rounds)
            best = review.conduct(hints := self.authors.plus(self.hints))
            refuse_if_lacking(best.manifest, hints)
            notes += self._idle_hints(best.manifest.tools, context.toolkit.source) if best.working else []
            context.progress("finish", self.name)
            notes = [*patch_notes(best.hints), *notes_on(context.toolkit), *notes, *(adviser.notes if adviser else ())]
            conversion = account(context, best, notes, hints, review.rounds)
            conversion = conversion.counting(curated(best.manifest, best.hints))
            usage = adviser.usage if adviser else {}
            conversion = replace(
                conversion, usage=usage, callable_after=preview.seconds, hosts_asked=hosts_to_offer(context.toolkit)
            )
            # With nothing verified, it is still worth having to call and to teach, but not in place of a better one.
            is_callable = any(tool.status != "failed" for tool in best.manifest.tools)
            if best.working or ((is_callable or self.keep) and not _works(self.earlier)):
                recipe_id = terms.recipe_id(self.given.info, best.hints) if best.working else ""
                finish(context.toolkit, best, self.watch.stamp(conversion), recipe_id)
                earlier_toolkit(self.store, self.name, self.given.info)  # another conversion may have taken the name
                preview.publish()
        return self.watch.stamp(conversion)

    def _idle_hints(self, tools: list[Tool], source: Path) -> list[str]:
        """A hint that matches nothing is an error. One that an earlier conversion kept as it is gets only a note."""
        from toolrosella.convert.curation import refuse_unmatched, unmatched

        is_edited = not self.earlier or self.earlier.hints_file.name in altered_files(self.earlier)
        fresh = self.authors.plus(self.hints if is_edited else self.terms.hints)
        refuse_unmatched(fresh, tools, source)
        return [f"The toolkit's hint {fault}" for fault in unmatched(self.hints.without(fresh), tools, source)]


def _works(toolkit: Toolkit | None) -> bool:
    try:
        return toolkit is not None and not toolkit.conversion().failure and not damage(toolkit)
    except ToolRosellaError:
        return False


def _remembered(earlier: Toolkit | None, toolkit: Toolkit) -> list[Sample]:
    """The samples behind the earlier toolkit's receipts, with their files. Each is replayed again before it counts."""
    from toolrosella.convert.findings_cache import observations

    if earlier is None or any(name.startswith("files/") for name in altered_files(earlier)):
        return []
    try:
        observed, held = observations(earlier), {msgspec.json.encode(each.origin) for each in earlier.receipts()}
    except ToolRosellaError:
        return []
    if earlier.files.is_dir():
        shutil.copytree(earlier.files, toolkit.files, symlinks=True, dirs_exist_ok=True)
    samples = (sample for seen in observed.values() for sample in seen.samples)
    return [
        each
        for each in samples
        if each.expected
        and each.expected.edition == EDITION
        and each.origin.kind not in ("hint", "model")
        and msgspec.json.encode(each.origin) in held
    ]


def _adviser(model: str | None, deepwiki: bool) -> "Adviser | None":
    from toolrosella.llm import HOW_TO_SET, choose_model

    chosen = choose_model(model)
    if chosen is None:
        if deepwiki:
            raise UsageError("--deepwiki needs a model to read it.", HOW_TO_SET)
        return None
    from toolrosella.convert.advice import Adviser

    return Adviser(chosen, deepwiki=deepwiki)


def _as_problem(error: ToolRosellaError | OSError, stage: str) -> Problem:
    if isinstance(error, StageError):
        return error.problem
    if isinstance(error, ToolRosellaError):
        return Problem(stage=stage, message=error.cause, hint=error.next_step)
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return Problem(stage=stage, kind="resources", message="The disk is full.", hint="Try `toolrosella clean`.")
    return Problem(stage=stage, message=f"{error}.", hint="Check the path, its permissions and the free space.")
