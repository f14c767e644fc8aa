"""Add an example to a toolkit's hints and trace it, in the environment that is already there."""

import dataclasses
import time
from collections.abc import Iterable
from contextlib import nullcontext

from msgspec.structs import replace

from toolrosella import locks
from toolrosella.convert.budget import DEFAULT_TIME_LIMIT
from toolrosella.convert.findings_cache import cached_findings, carry_over, observations, relearnt
from toolrosella.convert.finish import finish
from toolrosella.convert.observe import observe
from toolrosella.convert.passes import Pass, verify_findings
from toolrosella.convert.run import Verified
from toolrosella.errors import ToolRosellaError, UsageError
from toolrosella.evidence.model import Findings
from toolrosella.integrity import damage, how_to_remake
from toolrosella.progress import Progress, quiet
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import Problem
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.hints import Author, Example, Hints
from toolrosella.toolkit.model import Record, Status
from toolrosella.toolkit.store import Store, in_use

MAX_CODE = 200_000
DEFAULT_SECONDS = 60.0


class Lesson(Record, kw_only=True):
    """What one taught example did."""

    name: str
    tools: dict[str, Status]  # those that it calls
    improved: list[str]  # those that are new, or have a better status
    problems: list[Problem]


def teach(
    name: str,
    code: str,
    *,
    by: Author = "user",
    language: str | None = None,
    budget: float = DEFAULT_SECONDS,
    store: Store | None = None,
    sandbox: bool = True,
    network: bool = False,
    secrets: Iterable[str] = (),
    progress: Progress = quiet,
) -> Lesson:
    """Trace `code` as evidence for the toolkit `name`. If it shows no tool at work, nothing changes and this raises."""
    if not code.strip() or len(code) > MAX_CODE:
        raise UsageError(f"An example has 1 to {MAX_CODE:,} characters.", "Give a few lines that use the library.")
    store = store or Store.default()
    name = store.open(name).folder.parent.name
    with locks.exclusive(store.open(name).home.parent / ".teaching"), store.scratch() as scratch:
        earlier = store.open(name)  # now that no other lesson can change it
        if broken := damage(earlier):
            raise ToolRosellaError(broken, how_to_remake(earlier))
        findings, manifest = cached_findings(earlier), earlier.manifest
        deadline = time.monotonic() + 4 * budget + (120 if findings else DEFAULT_TIME_LIMIT)
        # Findings are made again in a new version, as that builds the environments.
        with in_use(earlier), nullcontext(earlier) if findings else store.draft(name) as toolkit:
            terms = (scratch, store.cache, deadline, sandbox, network, tuple(secrets))
            context = Context(toolkit, manifest.source, *terms, progress=progress, given=manifest.given)
            if not findings:
                carry_over(context, earlier)
                findings = relearnt(context, earlier.hints(), observations(earlier))
            example = Example(code=code, language=language or findings[0].report.language, by=by)
            lesson = _teach(context, earlier, findings, example, budget)
            if toolkit is not earlier:
                store.publish(toolkit)
    return lesson


def _teach(context: Context, earlier: Toolkit, findings: list[Findings], example: Example, budget: float) -> Lesson:
    lesson = Hints(examples=[example])
    traced = [observe(context, found, lesson, budget, only_examples=True) for found in findings]
    old_problems = [problem for found in findings for problem in found.observation.problems]
    problems = [each for found in traced for each in found.observation.problems if each not in old_problems]
    file = example.file_name
    shown = {
        key
        for found in traced
        for s in found.observation.samples
        if s.origin.file == file
        for key in (s.identity, s.target)
    }
    before = earlier.manifest.tools
    versions = {name: at for found in findings if found.environment for name, at in found.environment.versions.items()}
    settled = [tool for tool in before if not shown & {tool.identity or tool.target, tool.target}]
    if versions != earlier.manifest.versions:  # built again, with other packages
        settled = []
    taught = verify_findings(
        context,
        earlier.manifest.name,
        earlier.hints().plus(lesson),
        traced,
        budget,
        Verified(settled, earlier.receipts()),
    )
    known = {tool.target for tool in settled}
    touched = [tool for tool in taught.manifest.tools if tool.target not in known]
    if not any(tool.example for tool in touched) or taught.verified < sum(tool.verified for tool in before):
        raise _nothing_learnt(problems, [f"{tool.target}: {tool.reason}" for tool in touched if tool.reason])
    _keep(context.toolkit, earlier, taught)
    statuses = {tool.target: tool.status for tool in before}
    return Lesson(
        name=taught.manifest.name,
        tools={tool.name: tool.status for tool in touched},
        improved=[tool.name for tool in touched if tool.status != statuses.get(tool.target)],
        problems=problems,
    )


def _keep(toolkit: Toolkit, earlier: Toolkit, taught: Pass) -> None:
    manifest = replace(taught.manifest, substitutes=earlier.manifest.substitutes)
    conversion = replace(earlier.conversion(), failure=None).counting(manifest)
    finish(toolkit, dataclasses.replace(taught, manifest=manifest), conversion, recipe_id="")


def _nothing_learnt(problems: list[Problem], reasons: list[str]) -> ToolRosellaError:
    causes = [problem.log or problem.message for problem in problems] + reasons
    cause = "\n".join(causes[:3]) or "It calls nothing public of this toolkit."
    next_step = "Mend it and try again."
    if "FileNotFoundError" in cause:
        next_step = "An example sees only the repository's files. Put a few rows of your data in its code."
    return ToolRosellaError(f"The example shows no tool at work, so nothing was changed.\n{cause}", next_step)
