"""Add an example to a toolkit's hints and trace it, in the environment that is already there."""

from collections.abc import Iterable

from toolrosella.convert import exposing
from toolrosella.convert.amending import Amendment, amending
from toolrosella.convert.observe import observe
from toolrosella.convert.passes import verify_findings
from toolrosella.convert.run import Verified
from toolrosella.errors import ToolRosellaError, UsageError
from toolrosella.evidence.schedule import Scope
from toolrosella.progress import Progress, quiet
from toolrosella.toolkit.findings import Problem
from toolrosella.toolkit.hints import Author, Example, Hints
from toolrosella.toolkit.model import Record, Status
from toolrosella.toolkit.store import Store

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
    expose: str | None = None,
    budget: float = DEFAULT_SECONDS,
    store: Store | None = None,
    sandbox: bool = True,
    network: bool = False,
    hosts: Iterable[str] = (),
    secrets: Iterable[str] = (),
    progress: Progress = quiet,
) -> Lesson:
    """Trace `code` as evidence for the toolkit `name`. If it shows no tool at work, nothing changes and this raises.

    With `expose`, that function of the code becomes a tool instead.
    """
    if not code.strip() or len(code) > MAX_CODE:
        raise UsageError(f"An example has 1 to {MAX_CODE:,} characters.", "Give a few lines that use the library.")
    with amending(store or Store.default(), name, 4 * budget, sandbox, network, hosts, secrets, progress) as amendment:
        example = Example(code=code, language=language or amendment.findings[0].report.language, by=by)
        if expose is not None:
            tool = exposing.expose(amendment, example, expose, budget)
            name = amendment.earlier.manifest.name
            return Lesson(name=name, tools={tool.name: tool.status}, improved=[tool.name], problems=[])
        return _teach(amendment, example, budget)


def _teach(amendment: Amendment, example: Example, budget: float) -> Lesson:
    context, earlier, findings = amendment.context, amendment.earlier, amendment.findings
    lesson = Hints(examples=[example])
    traced = [observe(context, found, lesson, Scope(budget, only_examples=True)) for found in findings]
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
    before = earlier.manifest.all_tools
    settled = [tool for tool in before if not shown & {tool.identity or tool.target, tool.target}]
    if amendment.has_other_packages:
        settled = []
    taught = verify_findings(
        context,
        earlier.manifest.name,
        earlier.hints().plus(lesson),
        traced,
        Scope(budget, shown),
        Verified(settled, earlier.receipts()),
    )
    known = {tool.target for tool in settled}
    touched = [tool for tool in taught.manifest.tools if tool.target not in known]
    if not any(tool.example for tool in touched) or taught.verified < sum(tool.verified for tool in before):
        raise _nothing_learnt(problems, [f"{tool.target}: {tool.reason}" for tool in touched if tool.reason])
    amendment.keep(taught)
    statuses = {tool.target: tool.status for tool in before}
    return Lesson(
        name=taught.manifest.name,
        tools={tool.name: tool.status for tool in touched},
        improved=[tool.name for tool in touched if tool.status != statuses.get(tool.target)],
        problems=problems,
    )


def _nothing_learnt(problems: list[Problem], reasons: list[str]) -> ToolRosellaError:
    causes = [problem.log or problem.message for problem in problems] + reasons
    cause = "\n".join(causes[:3]) or "It calls nothing public of this toolkit."
    next_step = "Mend it and try again."
    if "FileNotFoundError" in cause:
        next_step = "An example sees only the repository's files. Put a few rows of your data in its code."
    return ToolRosellaError(f"The example shows no tool at work, so nothing was changed.\n{cause}", next_step)
