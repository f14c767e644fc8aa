"""One pass through the stages from analyze to run. A later pass redoes only what its hints touch."""

import time
from dataclasses import dataclass, field

from msgspec.structs import replace

from toolrosella.convert import environment
from toolrosella.convert.analyze import analyze
from toolrosella.convert.budget import default_budget
from toolrosella.convert.check import check
from toolrosella.convert.generate import generate
from toolrosella.convert.observe import observe
from toolrosella.convert.present import present
from toolrosella.convert.run import Verified, run
from toolrosella.evidence.model import Findings, Observation, Sample
from toolrosella.evidence.schedule import files_naming
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, Problem, Symbol
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.model import FORMAT, Manifest, Receipt

OBSERVING = 0.65  # the share of the budget; replaying has the rest, and what observing leaves
_OF_TIME_LEFT = 0.6
_WHOLE_TOOLKIT = "*"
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


def make_pass(
    context: Context, name: str, budget: float | None, remembered: list[Sample], hints: Hints, last: Pass | None
) -> Pass:
    """`last` is the pass that built the environment now on disk; `remembered` comes from an earlier conversion."""
    built = _build(context, hints, last)
    start = time.monotonic()
    budget = budget or default_budget(sum(not each.load_error for found in built for each in found.survey.symbols))
    budget = min(budget, (context.deadline - start) * _OF_TIME_LEFT)
    pairs = zip(last.findings, built, strict=False) if last else ()
    if (
        last
        and last.working
        and len(last.findings) == len(built)
        and all(environment.only_grew(*pair) for pair in pairs)
    ):
        budget /= 2
        findings = [_observe_again(context, *pair, hints, budget) for pair in zip(last.findings, built, strict=True)]
        settled = Verified([tool for tool in last.manifest.tools if tool.verified], last.receipts)
    else:
        findings = [
            observe(context, replace(found, observation=Observation()), hints, budget * OBSERVING) for found in built
        ]
        settled = Verified([], [])
    seconds = max(budget - (time.monotonic() - start), budget * (1 - OBSERVING))
    return verify_findings(context, name, hints, _with_samples(findings, remembered), seconds, settled)


def verify_findings(
    context: Context, name: str, hints: Hints, findings: list[Findings], seconds: float, settled: Verified
) -> Pass:
    """The stages from generate to run."""
    found = Pass(hints, findings, _manifest(context, name, hints, findings))
    samples = [sample for each in findings for sample in each.observation.samples]
    context.progress("generate", f"{len(found.symbols)} callables, {len(samples)} recorded calls")
    candidates = generate(found.reports, found.symbols, samples, hints)
    context.progress("check", f"{len(candidates)} tools")
    verified = run(context, found.manifest, check(candidates), seconds, settled)
    return Pass(hints, findings, replace(found.manifest, tools=present(verified.tools, hints)), verified.receipts)


def _build(context: Context, hints: Hints, last: Pass | None) -> list[Findings]:
    if last and last.hints.for_environment() == hints.for_environment():
        return last.findings
    same_layout = last and (last.hints.subfolder, last.hints.import_roots) == (hints.subfolder, hints.import_roots)
    reports = last.reports if last and same_layout else analyze(context, hints)
    return [environment.build(context, report, hints) for report in reports]


def _observe_again(context: Context, before: Findings, after: Findings, hints: Hints, budget: float) -> Findings:
    files = {problem.where for problem in before.observation.problems if problem.kind in _MENDED_BY_PACKAGES}
    known = {symbol.target for symbol in before.survey.symbols if not symbol.load_error}
    loaded = {symbol.target for symbol in after.survey.symbols if not symbol.load_error}
    files |= files_naming(after.report, loaded - known)
    found = replace(after, observation=before.observation)
    return observe(context, found, hints, budget * OBSERVING, files, only_examples=after is before)


def _with_samples(findings: list[Findings], remembered: list[Sample]) -> list[Findings]:
    """Remembered samples fill in for the tools that the budget did not reach this time."""
    joined = []
    for found in findings:
        samples = found.observation.samples
        wanted = {each.identity or each.target for each in found.survey.symbols}
        wanted -= {each.identity or each.target for each in samples if each.steps and each.expected}
        more = [each for each in remembered if (each.identity or each.target) in wanted]
        joined.append(replace(found, observation=replace(found.observation, samples=samples + more)))
    return joined


def _manifest(context: Context, name: str, hints: Hints, findings: list[Findings]) -> Manifest:
    reports = [found.report for found in findings]
    built = [found.environment for found in findings if found.environment]
    told = next((each for each in reversed(hints.descriptions) if each.target == _WHOLE_TOOLKIT), None)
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
    )
