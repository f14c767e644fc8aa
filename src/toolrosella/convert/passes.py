"""One pass through the stages from analyze to run. A later pass redoes only what its hints touch."""

import dataclasses
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from msgspec.structs import replace

from toolrosella.convert import environment
from toolrosella.convert.analyze import analyze
from toolrosella.convert.budget import BACKSTOP
from toolrosella.convert.check import check
from toolrosella.convert.generate import generate
from toolrosella.convert.observe import observe
from toolrosella.convert.patched import marked
from toolrosella.convert.present import present
from toolrosella.convert.purpose import unloaded_main, with_purpose
from toolrosella.convert.reasons import explained
from toolrosella.convert.run import Verified, run
from toolrosella.evidence.leads import name_of
from toolrosella.evidence.model import Candidate, Findings, Observation, Sample
from toolrosella.evidence.schedule import Scope
from toolrosella.guests.protocol.clock import busyness
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, Problem, Symbol
from toolrosella.toolkit.hints import WHOLE_TOOLKIT, Hints
from toolrosella.toolkit.model import FORMAT, Manifest, Receipt, Tool

OBSERVING = 0.65  # the share of the budget; replaying has the rest, and what observing leaves
_OF_TIME_LEFT = 0.6
_MENDED_BY_PACKAGES = ("missing_module", "system_library", "missing_data", "changed_api")


@dataclass(frozen=True)
class Pass:
    hints: Hints
    findings: list[Findings]
    manifest: Manifest
    receipts: list[Receipt] = field(default_factory=list)

    @property
    def reports(self) -> list[CodeReport]:
        return [found.report for found in self.findings]

    @property
    def symbols(self) -> list[Symbol]:
        return [symbol for found in self.findings for symbol in found.survey.symbols]

    @property
    def problems(self) -> list[Problem]:
        return [problem for found in self.findings for problem in problems_in(found)]

    @property
    def verified(self) -> int:
        return sum(tool.verified for tool in self.manifest.tools)

    @property
    def working(self) -> int:
        return sum(tool.verified or tool.status == "ran" for tool in self.manifest.tools)


def problems_in(found: Findings) -> list[Problem]:
    built = found.environment.problems if found.environment else []
    return [*found.survey.problems, *built, *found.observation.problems, *found.report.problems]


@dataclass(frozen=True)
class Passes:
    context: Context
    name: str
    budget: float | None = None  # with one, all tools are wanted for as long as it lasts
    remembered: list[Sample] = field(default_factory=list)  # from an earlier conversion
    on_built: Callable[[Pass], None] = lambda built: None

    def make(self, hints: Hints, last: Pass | None) -> Pass:
        """`last` is the pass that built the environment now on disk."""
        context, built = self.context, self._build(hints, last)
        seconds = min(self.budget or BACKSTOP, (context.deadline - time.monotonic()) * _OF_TIME_LEFT)
        scope, settled = Scope(seconds, everything=self.budget is not None), Verified([], [])
        if last and last.working and last.hints.for_text() == hints.for_text() and _only_grew(last.findings, built):
            settled = Verified([tool for tool in last.manifest.tools if tool.verified], last.receipts)
            wanted = {each.key for found in built for each in found.survey.symbols if each.foremost or scope.everything}
            is_same = last.hints.for_environment() == hints.for_environment()
            scope = Scope(
                seconds / 2, wanted - {tool.key for tool in settled.tools}, scope.everything, only_examples=is_same
            )
            findings = [_to_try_again(*pair) for pair in zip(last.findings, built, strict=True)]
        else:
            findings = [replace(found, observation=Observation()) for found in built]
        start, observing = time.monotonic(), dataclasses.replace(scope, seconds=scope.seconds * OBSERVING)
        findings = _with_samples([observe(context, found, hints, observing) for found in findings], self.remembered)
        left = max(scope.seconds - (time.monotonic() - start) / busyness(), scope.seconds - observing.seconds)
        # Whatever held in an earlier conversion is replayed, so that converting again loses no proof.
        earlier = {each.identity or each.target for each in self.remembered}
        scope = dataclasses.replace(scope, seconds=left, tools=earlier)
        made = verify_findings(context, self.name, hints, findings, scope, settled)
        # Its examples ran and did not hold, so other evidence may yet prove it.
        refuted = [tool.key for tool in made.manifest.headline if tool.pending and tool.tried]
        if refuted and not self.budget and time.monotonic() - start < seconds * busyness():
            return prove_further(context, made, Scope(seconds / 3, refuted))
        return made

    def _build(self, hints: Hints, last: Pass | None) -> list[Findings]:
        if last and last.hints.for_environment() == hints.for_environment():
            return with_purpose(last.findings, hints)
        context = self.context
        same_layout = last and last.hints.for_source() == hints.for_source()
        reports = last.reports if last and same_layout else analyze(context, hints)
        built = with_purpose([environment.build(context, report, hints) for report in reports], hints)
        self.on_built(Pass(hints, built, manifest_of(context, self.name, hints, built)))
        return built


def prove_further(context: Context, last: Pass, scope: Scope) -> Pass:
    """Try what is left of the evidence for the scope's tools, in the same environment."""
    tools = last.manifest.tools
    scope = dataclasses.replace(scope, proved=frozenset(tool.key for tool in tools if tool.verified))
    findings = [observe(context, found, Hints(skip=last.hints.skip), scope) for found in last.findings]
    known = {_place(sample) for sample in _samples(last.findings)}
    shown = {each.identity or each.target for each in _samples(findings) if each.steps and _place(each) not in known}
    # Samples that did not hold would use up the tries that the fresh ones need.
    refuted = {tool.key for tool in tools if tool.key in shown and tool.tried and not tool.held}
    findings = [_without_refuted(found, refuted, known) for found in findings]

    def is_open(tool: Tool) -> bool:
        is_asked = scope.everything or tool.key in (scope.tools or ())
        return not tool.verified and (tool.key in shown or (is_asked and (scope.again or not tool.tried)))

    settled = Verified([tool for tool in tools if not is_open(tool)], last.receipts)
    return verify_findings(context, last.manifest.name, last.hints, findings, scope, settled)


def unproved(built: Pass, reason: str) -> Pass:
    """Its tools as they are before any evidence has run."""
    tools = [candidate.tool for candidate in check(generate(marked(built.findings, built.hints)[0], [], built.hints))]
    tools = [tool if tool.status == "failed" else replace(tool, reason=reason) for tool in tools]
    return dataclasses.replace(built, manifest=replace(built.manifest, tools=present(tools, built.hints)))


def verify_findings(
    context: Context, name: str, hints: Hints, findings: list[Findings], scope: Scope, settled: Verified
) -> Pass:
    """The stages from generate to run."""
    found = Pass(hints, findings, manifest_of(context, name, hints, findings))
    context.progress("generate", f"{len(found.symbols)} callables, {len(_samples(findings))} recorded calls")
    candidates = candidates_of(findings, hints)
    context.progress("check", f"{len(candidates)} tools")
    verified = run(context, found.manifest, candidates, scope, settled)
    tools = present(explained(verified.tools, findings, hints), hints)
    return Pass(hints, findings, replace(found.manifest, tools=tools), verified.receipts)


def candidates_of(findings: list[Findings], hints: Hints) -> list[Candidate]:
    return check(generate(*marked(findings, hints), hints))


def _only_grew(before: list[Findings], after: list[Findings]) -> bool:
    return len(before) == len(after) and all(map(environment.only_grew, before, after))


def _to_try_again(before: Findings, after: Findings) -> Findings:
    """The files that lacked a package, or that name a tool which did, count as not yet run."""
    if before.environment is after.environment:
        return after
    files = {problem.where for problem in before.observation.problems if problem.kind in _MENDED_BY_PACKAGES}
    known = {symbol.target for symbol in before.survey.symbols if not symbol.load_error}
    names = {name_of(each.target) for each in after.survey.symbols if not each.load_error and each.target not in known}
    files |= {each.file for each in after.report.evidence if not names.isdisjoint(each.mentions)}
    commands = {each.target for each in after.survey.symbols if each.kind == "command"}
    return replace(after, observation=before.observation.without(files | commands))


def _samples(findings: list[Findings]) -> list[Sample]:
    return [sample for found in findings for sample in found.observation.samples]


def _without_refuted(found: Findings, tools: set[str], known: set[tuple[str, str, int]]) -> Findings:
    samples = found.observation.samples
    return _keeping(found, [s for s in samples if (s.identity or s.target) not in tools or _place(s) not in known])


def _place(sample: Sample) -> tuple[str, str, int]:
    return sample.target, sample.origin.file, sample.origin.line


def _keeping(found: Findings, samples: list[Sample]) -> Findings:
    return replace(found, observation=replace(found.observation, samples=samples))


def _with_samples(findings: list[Findings], remembered: list[Sample]) -> list[Findings]:
    """Remembered samples fill in for the tools that no evidence has shown this time."""
    joined = []
    for found in findings:
        samples = found.observation.samples
        wanted = {each.key for each in found.survey.symbols}
        wanted -= {each.identity or each.target for each in samples if each.steps and each.expected}
        more = [each for each in remembered if (each.identity or each.target) in wanted]
        joined.append(_keeping(found, samples + more))
    return joined


def manifest_of(context: Context, name: str, hints: Hints, findings: list[Findings]) -> Manifest:
    reports = [found.report for found in findings]
    built = [found.environment for found in findings if found.environment]
    told = next((each for each in reversed(hints.descriptions) if each.target == WHOLE_TOOLKIT), None)
    summary = told and told.text + (" (Model-written.)" if told.by == "model" else "")
    return Manifest(
        format=FORMAT,
        name=name,
        source=context.source,
        workers={key: spec for each in built for key, spec in each.workers.items()},
        tools=[],
        summary=summary or next((report.summary for report in reports if report.summary), ""),
        license=next((report.license for report in reports if report.license), ""),
        citation=next((report.citation for report in reports if report.citation), ""),
        versions={package: version for each in built for package, version in each.versions.items()},
        given=context.given,
        substitutes=[sentence for each in built for sentence in each.substitutes],
        warning=unloaded_main(findings),
    )
