"""Running a Python repository's evidence under its tracer, which follows the plan's wishes round by round."""

import os
import posixpath
import re

import msgspec
from msgspec.structs import replace

from toolrosella import sandbox
from toolrosella.adapters.programs.observation import runnable
from toolrosella.adapters.python import bytecode, snippets
from toolrosella.adapters.python.programs.tracing import with_arguments
from toolrosella.evidence import recordings
from toolrosella.evidence.made_up.files import InputFiles
from toolrosella.evidence.model import Observation
from toolrosella.evidence.runner import Guest, run_job, with_program
from toolrosella.evidence.schedule import Plan
from toolrosella.packages.failures import classify, telling_lines
from toolrosella.repository.files import RepositoryFiles
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, Problem, Symbol
from toolrosella.toolkit.model import JsonObject

IMPORT_SECONDS = 120  # beside the budget, for loading the library
_DATA_NAME = re.compile(r"""["']([\w./:~ -]*\w\.[A-Za-z]\w{0,7})["']""")
_MOST_STAND_INS = 8
_BEST_TOOLS = 30
_MANY_FILES = 10


def observe(context: Context, plan: Plan) -> Observation:
    symbols = [each for each in plan.survey.symbols if each.kind not in ("command", "script") and not each.load_error]
    keys = {symbol.key for symbol in symbols}
    wishes = [wish for wish in plan.wishes if wish.tool in keys]
    evidence = _evidence(context, plan, {file for wish in wishes for file in wish.files}) if symbols else []
    if not evidence:
        return Observation()
    spec = with_program(plan.environment.workers["python"], "trace")
    tracer = Guest(spec, compiles=True, one_thread=True, copies_source=True)
    job = _job(context, plan, symbols) | {"evidence": evidence, "wishes": msgspec.to_builtins(wishes)}
    run = run_job(context, tracer, job, 8 * plan.seconds + IMPORT_SECONDS, recordings.EVENTS)
    bytecode.note(context, plan.environment)
    # A program that its authors give no arguments cannot be run, so no later proof should count on it.
    idle = {each.file for each in plan.evidence} - {each["file"] for each in evidence}
    sought = {wish.tool: files for wish in wishes if (files := [file for file in wish.files if file in idle])}
    return recordings.observation_of(run.events).plus(Observation(problems=_trouble(run.end), sought=sought))


def _evidence(context: Context, plan: Plan, wished: set[str]) -> list[JsonObject]:
    taught = [
        {"kind": kind, "file": name, "code": code, "passages": [snippets.in_hint(code)]}
        for kind, name, code in plan.examples("python")
    ]
    wanted = [each for each in plan.evidence if each.file in wished or each.file not in plan.aimed]
    source, own = context.toolkit.source, []
    inputs = InputFiles(RepositoryFiles(source), context.toolkit.files)
    foremost = {file for wish in plan.wishes if wish.foremost for file in wish.files}
    for each in with_arguments(context, wanted, runnable(plan.survey), plan.hints):
        passages = snippets.passages(source, each.kind, each.file)
        code = "\n".join(snippet.source for passage in passages for snippet in passage)
        stand_ins = _stand_ins(inputs, each.file, code) if each.file in foremost else {}
        more = {"passages": passages, "aimed": each.file in plan.aimed, "stand_ins": stand_ins}
        own.append(msgspec.to_builtins(each) | more)
    return taught + own


def _stand_ins(inputs: InputFiles, file: str, code: str) -> dict[str, str]:
    """For each data file or URL that the code names and that is not beside it, one that the repository ships."""
    names = dict.fromkeys(_DATA_NAME.findall(code))
    absent = [name for name in names if not inputs.locate(name, [posixpath.dirname(file), ""])][:_MOST_STAND_INS]
    return {name: found for name in absent if (found := inputs.shipped_for(name))}


def _job(context: Context, plan: Plan, symbols: list[Symbol]) -> JsonObject:
    report, spec = plan.report, plan.environment.workers["python"]
    return {
        "prefixes": spec.prefixes,
        "cores": context.cores,
        "seconds": plan.seconds,
        "proved": sorted(plan.proved),
        "patience": {"short": plan.patience(False), "long": plan.patience(True)},
        "installed": {
            os.path.realpath(context.toolkit.expand(path)): report.packages[name]
            for name, path in plan.environment.installed.items()
            if name in report.packages
        },
        "preload": [] if report.is_loose else spec.config.get("packages", []),
        "likely": [] if report.is_loose else _likely_imports(replace(report, evidence=plan.evidence), symbols),
        "symbols": [_outline(symbol) for symbol in symbols],
        "verbose": bool(os.environ.get("TOOLROSELLA_DEBUG")),
    }


def _trouble(end: sandbox.Completed) -> list[Problem]:
    if end.code == 0:
        return []
    cause = f"at its limit of {end.stopped}" if end.stopped else f"with status {end.code}"
    kind = "resources" if end.stopped == "memory" else classify(end.stderr)
    message = f"The run of the examples ended early, {cause}."
    return [Problem(stage="observe", kind=kind, message=message, log=telling_lines(end.stderr))]


def _likely_imports(report: CodeReport, symbols: list[Symbol]) -> list[str]:
    """The modules of the best tools, which most files of evidence would otherwise spend their turn importing."""
    names = {module.file: module.name for module in report.modules if module.role in ("package", "library")}
    plotting = sum("matplotlib" in each.imports for each in report.evidence) >= _MANY_FILES
    own = [names[symbol.file] for symbol in symbols[:_BEST_TOOLS] if symbol.file in names]
    return (
        list(dict.fromkeys(own + (["matplotlib.pyplot"] if plotting else [])))
        if len(report.evidence) >= _MANY_FILES
        else []
    )


def _outline(symbol: Symbol) -> JsonObject:
    return {
        "target": symbol.target,
        "kind": symbol.kind,
        "identity": symbol.identity,
        "aliases": symbol.aliases,
        "owner": symbol.owner,
        "lifted": symbol.is_lifted,
        "file": symbol.file,
        "parameters": [[parameter.name, parameter.kind] for parameter in symbol.parameters],
    }
