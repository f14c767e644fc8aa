"""The observe stage: run the evidence that a scope asks for, and that has not yet been tried."""

import dataclasses
import time

import msgspec
from msgspec.structs import replace

from toolrosella.adapters import adapters, adapters_for
from toolrosella.adapters.base import Adapter
from toolrosella.convert.run.home import own_home
from toolrosella.convert.run.reception import received
from toolrosella.convert.secrecy import without_secrets
from toolrosella.evidence.model import Findings, Observation
from toolrosella.evidence.schedule import Budget, Plan, Scope, in_turn, plan_for
from toolrosella.guests.protocol.clock import busyness
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.hints import Hints

_OF_TIME_LEFT = 0.6  # since an example proves nothing unless there is time to replay it
_LEAST_SHARE = 0.5  # of the time, for scripts and programs when the library's evidence has used it up


def observe(context: Context, found: Findings, hints: Hints, scope: Scope) -> Findings:
    """The hints' examples run too. What it all shows is added to what is known."""
    if found.environment is None:
        return found
    now = time.monotonic()
    context = dataclasses.replace(context, deadline=now + (context.deadline - now) * _OF_TIME_LEFT)
    more = _run(context, plan_for(found, found.environment, hints, scope), found.observation)
    again = {(problem.where, problem.message) for problem in more.problems}
    earlier = [each for each in found.observation.problems if (each.where, each.message) not in again]
    seen = replace(found.observation, problems=earlier).plus(more)
    if found.observation.samples:
        samples = {msgspec.json.encode([each.target, each.origin, each.steps]): each for each in seen.samples}
        seen = replace(seen, samples=list(samples.values()))
    return replace(found, observation=seen)


def _run(context: Context, plan: Plan, known: Observation) -> Observation:
    sought = f"examples of {len(plan.wishes)} tools" if plan.wishes else "the examples"
    context.progress("observe", f"running {sought}")
    budget, seen, parts = Budget(context, plan.seconds), Observation(), adapters_for(plan.report.language)
    least = plan.seconds if plan.report.is_loose else plan.seconds * _LEAST_SHARE
    with own_home(context.toolkit) as toolkit:
        apart = dataclasses.replace(context, toolkit=toolkit)

        def observed(adapter: Adapter) -> Observation:
            return adapter.observe(apart, dataclasses.replace(plan, seconds=max(budget.left() / busyness(), least)))

        for part in in_turn(context, observed, parts):
            seen = seen.plus(part)
    guessed = [sample for adapter in parts for sample in adapter.guess(context, plan, known.samples + seen.samples)]
    samples = [replace(each, expected=each.expected and received(each.expected)) for each in seen.samples + guessed]
    problems = list(map(adapters()[plan.report.language].own, seen.problems))
    return without_secrets(context, replace(seen, samples=samples, problems=problems))
