"""The survey of a Python environment."""

from collections.abc import Iterator

from msgspec.structs import replace

from toolrosella.adapters.python.analysis.static import symbols_in
from toolrosella.adapters.python.environment import names
from toolrosella.adapters.python.survey.findings import Failed, Inventory
from toolrosella.adapters.python.survey.inspection import Allowance, inspect_library
from toolrosella.adapters.python.survey.symbols import SymbolMaker
from toolrosella.evidence.model import Environment, Survey
from toolrosella.packages.failures import advice, classify
from toolrosella.repository.about import read_text
from toolrosella.repository.packaging.requirements import name_of, parse
from toolrosella.text import clean
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, Problem, Symbol

_USUAL = Allowance()
_MOST_FAILED_MODULES = 150


def survey(context: Context, report: CodeReport, environment: Environment, allowance: Allowance = _USUAL) -> Survey:
    findings = inspect_library(context, report, environment.workers["python"], allowance)
    failures = [failure for failure in findings.failed if not _is_merely_absent(failure)]
    symbols = SymbolMaker(context.toolkit.source, report, findings).symbols()
    loaded = {symbol.identity for symbol in symbols}
    symbols += [symbol for symbol in _unloadable(context, report, failures) if symbol.identity not in loaded]
    return Survey(
        symbols=symbols, problems=[*map(_problem, failures), *_left_out(findings), *_gathered(report, symbols)]
    )


def _is_merely_absent(failure: Failed) -> bool:
    """The source has this module, but the build leaves it out."""
    missing = failure.message.removeprefix("ModuleNotFoundError: No module named '").partition("'")[0]
    return "." in missing and f"{failure.module}.".startswith(missing + ".")


def _unloadable(context: Context, report: CodeReport, failures: list[Failed]) -> Iterator[Symbol]:
    """What the modules that failed would have offered, so that a caller who asks for it learns why it is missing."""
    reasons = {failure.module: clean(failure.message, 300) for failure in failures}
    count = 0
    for module in report.modules:
        parts = module.name.split(".")
        parents = (".".join(parts[:end]) for end in range(1, len(parts) + 1))
        reason = next((reasons[name] for name in parents if name in reasons), "")
        if reason and module.role != "private" and (count := count + 1) <= _MOST_FAILED_MODULES:
            for symbol in symbols_in(module, read_text(context.toolkit.source, module.file)):
                yield replace(symbol, load_error=reason)


def _problem(failure: Failed) -> Problem:
    kind = "timeout" if failure.message.startswith("TimeoutError") else classify(f"{failure.log}\n{failure.message}")
    return Problem(
        stage="survey",
        message=clean(failure.message, 1000),
        kind=kind,
        where=clean(failure.module, 200),
        log=clean(failure.log, 2000),
        hint=advice(kind),
        language="python",
    )


def _gathered(report: CodeReport, symbols: list[Symbol]) -> list[Problem]:
    parts = [name_of(each) for each in map(parse, report.dependencies) if each and not each.marker]
    parts = [name for name in parts if not names.is_well_known(name)] or parts
    if symbols or report.symbols or report.is_loose or report.entry_points or not parts:
        return []
    message = clean(f"It has no code of its own, and only gathers {', '.join(parts)}.", 500)
    hint = f"Convert the one that you need, as in `toolrosella convert pypi:{parts[0]}`."
    return [Problem(stage="survey", kind="no_evidence", message=message, hint=hint, language="python")]


def _left_out(findings: Inventory) -> list[Problem]:
    if not findings.left:
        return []
    some = clean(", ".join(findings.left[:5]), 300)
    message = f"There was no time to import {len(findings.left)} modules, such as {some}. They can be called by path."
    return [Problem(stage="survey", message=message, language="python", count=len(findings.left))]
