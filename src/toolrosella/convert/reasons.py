"""Why a tool has no example that ran, and whether there is evidence left to try."""

from msgspec.structs import replace

from toolrosella.convert.run.trial import MADE_UP_FAILED
from toolrosella.evidence.leads import Leads
from toolrosella.evidence.model import Findings
from toolrosella.text import clean, worded_lines
from toolrosella.toolkit.findings import Problem, Symbol
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.model import Tool

_ALREADY_SAID = "Its example"


def explained(tools: list[Tool], findings: list[Findings], hints: Hints) -> list[Tool]:
    """The run stage speaks of the examples that were recorded. This speaks of the evidence that gave none."""
    by_target = {tool.target: tool for tool in tools}
    for found in findings:
        leads, seen = Leads(found.report, found.survey.symbols, hints), found.observation
        # The first failure of a file is the likeliest cause of the others.
        problems = {problem.where: problem for problem in reversed(seen.problems)}
        for symbol in found.survey.symbols:
            tool = by_target.get(symbol.target)
            if tool is None or tool.verified or tool.status == "failed":
                continue
            files = leads.of(symbol)
            untried = seen.untried(symbol, files)
            tool = replace(tool, pending=tool.pending or bool(untried))
            if tool.status == "untested" and not tool.reason.startswith(_ALREADY_SAID):
                guessed = "".join(tool.reason.partition(MADE_UP_FAILED)[1:])
                reason = f"{_why(symbol, files, untried, problems, hints)} {guessed}"
                tool = replace(tool, reason=clean(reason.strip(), 600))
            by_target[tool.target] = tool
    return [by_target[tool.target] for tool in tools]


def _why(symbol: Symbol, files: list[str], untried: list[str], problems: dict[str, Problem], hints: Hints) -> str:
    if symbol.kind in ("script", "command"):
        return "It has not been run yet." if untried else "No example of the repository runs it."
    if not files:
        return f"No example, test or document names it{', of those that the hints do not skip' if hints.skip else ''}."
    tried = [file for file in files if file not in untried]
    if failed := next((problems[file] for file in tried if file in problems), None):
        met = clean(" ".join(worded_lines(failed.message)), 250).rstrip(".")
        return f"{failed.where} names it, but gave no call of it, and met this: {met}."
    if untried:
        return f"{untried[0]} names it, and has not been run for it yet."
    return f"{files[0]} names it, but no call of it was recorded there."
