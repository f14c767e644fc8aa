"""Add an example to a toolkit's hints and trace it, in the environment that is already there."""

import time
from collections.abc import Iterable

from msgspec.structs import replace

from toolrosella import locks
from toolrosella.convert.finish import finish, stored_findings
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
    opened = store.open(name)
    with in_use(opened), locks.exclusive(opened.folder / ".teaching"), store.scratch() as scratch:
        toolkit = Toolkit(opened.folder, opened.home)  # read again, now that no other lesson can change it
        deadline = time.monotonic() + 4 * budget + 120
        if broken := damage(toolkit):
            raise ToolRosellaError(broken, how_to_remake(toolkit))
        source, given = toolkit.manifest.source, toolkit.manifest.given
        context = Context(
            toolkit,
            source,
            scratch,
            store.cache,
            deadline,
            sandbox,
            network,
            tuple(secrets),
            progress=progress,
            given=given,
        )
        findings = stored_findings(toolkit)
        example = Example(code=code, language=language or findings[0].report.language, by=by)
        return _teach(context, findings, example, budget)


def _teach(context: Context, findings: list[Findings], example: Example, budget: float) -> Lesson:
    toolkit, lesson = context.toolkit, Hints(examples=[example])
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
    before = toolkit.manifest.tools
    settled = [tool for tool in before if not shown & {tool.identity or tool.target, tool.target}]
    taught = verify_findings(
        context,
        toolkit.manifest.name,
        toolkit.hints().plus(lesson),
        traced,
        budget,
        Verified(settled, toolkit.receipts()),
    )
    known = {tool.target for tool in settled}
    touched = [tool for tool in taught.manifest.tools if tool.target not in known]
    if not any(tool.example for tool in touched) or taught.verified < sum(tool.verified for tool in before):
        raise _nothing_learnt(problems, [f"{tool.target}: {tool.reason}" for tool in touched if tool.reason])
    _keep(toolkit, taught)
    earlier = {tool.target: tool.status for tool in before}
    return Lesson(
        name=taught.manifest.name,
        tools={tool.name: tool.status for tool in touched},
        improved=[tool.name for tool in touched if tool.status != earlier.get(tool.target)],
        problems=problems,
    )


def _keep(toolkit: Toolkit, taught: Pass) -> None:
    manifest = replace(taught.manifest, substitutes=toolkit.manifest.substitutes)
    conversion = replace(
        toolkit.conversion(),
        tools=manifest.counts(),
        converted=manifest.converted,
        converted_by_paper_rule=manifest.converted_by_paper_rule,
        failure=None,
    )
    finish(toolkit, taught, conversion, recipe_id="")


def _nothing_learnt(problems: list[Problem], reasons: list[str]) -> ToolRosellaError:
    causes = [problem.log or problem.message for problem in problems] + reasons
    cause = "\n".join(causes[:3]) or "It calls nothing public of this toolkit."
    next_step = "Mend it and try again."
    if "FileNotFoundError" in cause:
        next_step = "An example sees only the repository's files. Put a few rows of your data in its code."
    return ToolRosellaError(f"The example shows no tool at work, so nothing was changed.\n{cause}", next_step)
