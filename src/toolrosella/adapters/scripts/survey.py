"""The tools that scripts and notebooks offer."""

import re

from msgspec.structs import replace

from toolrosella.adapters.python.analysis.forms import UNKNOWN
from toolrosella.adapters.scripts import describing, mending, originals, symbols, usage
from toolrosella.adapters.scripts.study import Study, study_of
from toolrosella.evidence.model import Environment, Survey
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, Problem, Symbol

ON_PYTHON_2 = "Runs on Python 2.7."
_RESTRICTED = re.compile(
    r"(?i)credentialed|data use agreement|(restricted|controlled)[ -](access|data)|(request|apply for) access"
    r"|(do not|don't|cannot|can't) (provide|share|distribute) the [\w -]{0,30}data|must acquire the data"
)


def survey(context: Context, report: CodeReport, environment: Environment) -> Survey:
    """Lifted functions and classes, and whole scripts. All are read from the text."""
    study = study_of(context.toolkit.source, report)
    found = [symbols.whole_symbol(study, script, script.whole) for script in study.scripts if script.whole]
    found += [symbol for script in study.scripts for symbol in symbols.lifted_symbols(study, script)]
    return Survey(symbols=found, problems=[*study.problems, *_restricted_data(study)])


def annotate(context: Context, report: CodeReport, environment: Environment, survey: Survey) -> Survey:
    """The whole survey without second copies of what is lifted, and with a note on all that runs on Python 2."""
    study, changes = study_of(context.toolkit.source, report), mending.changes(context.toolkit)
    if not study.is_untidy and not changes and not originals.files_of(context.toolkit):
        return survey
    lifted = tuple(f"{script.module}." for script in study.scripts if script.module)
    mains = {(script.document.file, symbols.main_of(script)) for script in study.scripts}
    old = originals.files_of(context.toolkit)
    code, kept = usage.Code(study.source), []
    for symbol in survey.symbols:
        is_copy = symbol.kind not in ("script", "command") and not symbol.is_lifted
        if is_copy and (symbol.identity.startswith(lifted) or (symbol.file, symbol.target.split(".")[-1]) in mains):
            continue
        notes = [ON_PYTHON_2] if symbol.file in old else []
        notes += [mending.MOVED] if mending.MOVED in changes.get(symbol.file, ()) else []
        symbol = replace(symbol, notes=symbol.notes + notes, summary=symbol.summary or _summary(study, symbol))
        kept.append(_with_forms(symbol, code) if study.is_untidy else symbol)
    return replace(survey, symbols=kept)


def _with_forms(symbol: Symbol, code: usage.Code) -> Symbol:
    """Where nothing is declared, a body that asks for `x.shape` shows that a list must become an array."""
    if symbol.kind in ("script", "command") or all(each.takes for each in symbol.parameters):
        return symbol
    signs = code.signs(symbol)
    forms = ((each, "" if each.takes else usage.form_of(signs[each.name])) for each in symbol.parameters)
    return replace(symbol, parameters=[replace(each, takes=[form, UNKNOWN]) if form else each for each, form in forms])


def _summary(study: Study, symbol: Symbol) -> str:
    name = symbol.target.rpartition(".")[2]
    return describing.mention(name, study.readme) if len(name) > 2 and symbol.kind != "command" else ""


def _restricted_data(study: Study) -> list[Problem]:
    said = _RESTRICTED.search(study.readme) if study.is_untidy else None
    if said is None:
        return []
    message = f'The README speaks of data that is not in the repository ("{said[0]}"). Tools that need it are untested.'
    hint = "Get the data as the README says, and give its path to the tools."
    return [Problem(stage="survey", kind="missing_data", message=message, hint=hint, where="README", language="python")]
