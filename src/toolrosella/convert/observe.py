"""The observe stage: run each language's evidence, or only the part that could now go better."""

import dataclasses

import msgspec
from msgspec.structs import replace

from toolrosella.adapters import adapters, adapters_for
from toolrosella.convert.generate import ranked
from toolrosella.convert.run.home import own_home
from toolrosella.convert.run.reception import received
from toolrosella.convert.secrecy import without_secrets
from toolrosella.evidence.model import Findings, Observation
from toolrosella.evidence.schedule import Budget, Plan, wanted_evidence
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.hints import Hints

_LEAST_SHARE = 0.5  # of the time, for scripts and programs when the library's evidence has used it up


def observe(
    context: Context,
    found: Findings,
    hints: Hints,
    seconds: float,
    files: set[str] | None = None,
    *,
    only_examples: bool = False,
) -> Findings:
    """Run the hints' examples and the evidence, or only `files` of it, and add what they show to what is known."""
    if found.environment is None:
        return found
    survey = replace(found.survey, symbols=ranked(found.report, found.survey.symbols))
    evidence = [] if only_examples else wanted_evidence(found.report, survey.symbols, hints, files)
    more = _run(context, Plan(found.report, found.environment, survey, hints, evidence, seconds, only_examples))
    unmended = [problem for problem in found.observation.problems if problem.where not in more.ran]
    seen = replace(found.observation, problems=unmended).plus(more)
    if found.observation.samples:
        samples = {msgspec.json.encode([each.target, each.origin, each.steps]): each for each in seen.samples}
        seen = replace(seen, samples=list(samples.values()))
    return replace(found, observation=seen)


def _run(context: Context, plan: Plan) -> Observation:
    context.progress("observe", f"running the examples in {len(plan.evidence) + len(plan.hints.examples)} files")
    budget, seen, parts = Budget(context, plan.seconds), Observation(), adapters_for(plan.report.language)
    least = plan.seconds if plan.report.is_loose else plan.seconds * _LEAST_SHARE
    with own_home(context.toolkit) as toolkit:
        apart = dataclasses.replace(context, toolkit=toolkit)
        for adapter in parts:
            seen = seen.plus(adapter.observe(apart, dataclasses.replace(plan, seconds=max(budget.left(), least))))
    guessed = [sample for adapter in parts for sample in adapter.guess(context, plan, seen.samples)]
    samples = [replace(each, expected=each.expected and received(each.expected)) for each in seen.samples + guessed]
    problems = list(map(adapters()[plan.report.language].own, seen.problems))
    return without_secrets(context, replace(seen, samples=samples, problems=problems))
