"""The observe stage: run each language's evidence, or only the part that could now go better."""

import dataclasses

import msgspec
from msgspec.structs import replace

from toolrosella.adapters import adapters
from toolrosella.convert.generate import ranked
from toolrosella.convert.run.home import own_home
from toolrosella.convert.run.reception import received
from toolrosella.convert.secrecy import without_secrets
from toolrosella.evidence.model import Findings, Observation
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.hints import Hints


def observe(context: Context, found: Findings, hints: Hints, seconds: float) -> Findings:
    return replace(found, observation=_observation(context, found, hints, seconds))


def observe_more(
    context: Context, found: Findings, earlier: Observation, files: set[str], hints: Hints, seconds: float
) -> Findings:
    """Run these files and the hints' examples, and add what they show to what is known."""
    evidence = [each for each in found.report.evidence if each.file in files]
    more = _observation(context, replace(found, report=replace(found.report, evidence=evidence)), hints, seconds)
    redone = set(more.ran)
    seen = replace(earlier, problems=[problem for problem in earlier.problems if problem.where not in redone]).plus(
        more
    )
    samples = {msgspec.json.encode([each.target, each.origin, each.steps]): each for each in seen.samples}
    return replace(found, observation=replace(seen, samples=list(samples.values())))


def _observation(context: Context, found: Findings, hints: Hints, seconds: float) -> Observation:
    if found.environment is None:
        return Observation()
    report = found.report
    context.progress("observe", f"running the examples in {len(report.evidence) + len(hints.examples)} files")
    survey = replace(found.survey, symbols=ranked(report, found.survey.symbols))
    with own_home(context.toolkit) as toolkit:
        apart = dataclasses.replace(context, toolkit=toolkit)
        seen = adapters()[report.language].observe(apart, report, found.environment, survey, hints, seconds)
    samples = [replace(each, expected=each.expected and received(each.expected)) for each in seen.samples]
    return without_secrets(context, replace(seen, samples=samples))
