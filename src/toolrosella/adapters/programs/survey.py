"""Find out what each program takes: from its help, its man page and its authors' command lines."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from toolrosella.adapters.programs.environment import START_SECONDS, direct_guest, make_lasting_copy
from toolrosella.adapters.programs.learning import any_words, learn
from toolrosella.adapters.programs.lines import find_scripts, names_of
from toolrosella.adapters.programs.matching import invoked
from toolrosella.adapters.programs.roles import with_role
from toolrosella.adapters.programs.symbols import as_symbol, with_streams
from toolrosella.adapters.programs.usage import HelpText, read_usage
from toolrosella.adapters.programs.usage.manual import manual_as_help
from toolrosella.evidence.model import Environment, Survey
from toolrosella.evidence.program import Argument, Program, distinctly_named
from toolrosella.evidence.recordings import failed_evidence
from toolrosella.evidence.runner import run_job
from toolrosella.evidence.schedule import Budget
from toolrosella.repository.files import RepositoryFiles
from toolrosella.repository.prominence import weight_of
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, Problem
from toolrosella.toolkit.model import WorkerSpec

MAX_PROGRAMS = 400
MAX_DEPTH = 2  # of subcommands
HELP_SECONDS = 8.0  # for one answer


class _HelpOutput(Struct):
    texts: list[str] = []
    error: str = ""


@dataclass(frozen=True)
class _Asked:
    program: Program
    inherited: str = ""  # the help of the command above it


def describe(context: Context, report: CodeReport, environment: Environment, survey: Survey) -> Survey:
    """The survey with a symbol for each of its programs."""
    make_lasting_copy(context, environment, survey.programs.found if survey.programs else [])
    if survey.programs is None:
        return survey
    programs, spec = survey.programs.found, environment.workers[survey.programs.worker]
    repository = RepositoryFiles(context.toolkit.source)
    described = [program for program in programs if program.described or program.load_error]
    asked = [_Asked(program) for program in programs if program not in described]
    budget = Budget(context, survey.programs.help_seconds)
    while asked:
        context.progress("survey", f"asking {len(asked)} programs for their help")
        answers = _ask(context, spec, [each.program for each in asked], budget)
        found = [new for pair in zip(asked, answers, strict=True) for new in _read(*pair, repository)]
        described += [each for each in found if isinstance(each, Program)]
        asked = [each for each in found if isinstance(each, _Asked)][: max(MAX_PROGRAMS - len(described), 0)]
    taught, shown = _taught([_with_roles(program) for program in described], repository)
    problems = [_unloadable(each) for each in taught if each.load_error]
    served = replace(survey.programs, found=[with_streams(program) for program in taught])
    symbols = [replace(as_symbol(program, served.worker), shown=shown[program.target]) for program in served.found]
    return survey.plus(Survey(symbols=symbols, problems=problems, programs=served))


def _ask(context: Context, spec: WorkerSpec, programs: list[Program], budget: Budget) -> list[_HelpOutput]:
    """Those that the time does not reach say nothing."""
    bindings = [program.as_binding() for program in programs if not program.help_is_known]
    answers: Iterator[_HelpOutput] = iter(())
    if bindings and (left := budget.left()) > 0:
        job = {"ask": bindings, "seconds": min(HELP_SECONDS, left)}
        decoder = msgspec.json.Decoder(_HelpOutput)
        answers = iter(run_job(context, direct_guest(spec), job, left + START_SECONDS, decoder, _HelpOutput()).events)
    return [
        _HelpOutput([each.documentation]) if each.help_is_known else next(answers, _HelpOutput()) for each in programs
    ]


def _read(asked: _Asked, answer: _HelpOutput, repository: RepositoryFiles) -> Iterator[Program | _Asked]:
    program = asked.program
    if answer.error:
        yield replace(program, load_error=answer.error)
        return
    texts = [text for text in answer.texts if not asked.inherited or asked.inherited not in text]
    if not texts and _shows_subcommand(asked.inherited, program):
        texts = [asked.inherited]
    manual = _manual(program, repository)
    readings = [(read_usage(text, program), text) for text in texts]
    usage, text = max(readings, key=lambda reading: _worth(*reading), default=(HelpText(), ""))
    from_manual = read_usage(manual, program)
    if not (usage.arguments or usage.subcommands or usage.has_synopsis):
        usage, text = from_manual, manual
    subcommands = {word: summary for word, summary in usage.subcommands.items() if word not in program.words}
    if subcommands and len(program.words) < MAX_DEPTH:
        shared = [*program.arguments, *_missing(usage.arguments, program.arguments)]
        for word, summary in subcommands.items():
            below = replace(program, words=[*program.words, word], arguments=shared, summary=summary)
            yield _Asked(below, text.strip())
        return
    arguments = [*usage.arguments, *_missing(from_manual.arguments, usage.arguments)]
    arguments = [_with_effect(argument, program.arguments) for argument in arguments]
    if not usage.has_synopsis and not any(argument.positional for argument in program.arguments):
        arguments.append(any_words(len(program.words)))
    yield replace(
        program,
        arguments=distinctly_named([*arguments, *_missing(program.arguments, arguments, own=True)]),
        summary=(program.words and program.summary) or usage.summary or from_manual.summary or program.summary,
        documentation=text.strip() or program.documentation,
    )


def _with_effect(shown: Argument, known: list[Argument]) -> Argument:
    """A help text does not say what a switch does to its variable; the program's code may have."""
    for each in known:
        if each.sets is not None and set(each.flags) & set(shown.flags):
            return replace(shown, sets=each.sets, absent=each.absent, variable=each.variable)
    return shown


def _shows_subcommand(text: str, program: Program) -> bool:
    """Whether the help of the whole program has a usage line for this subcommand."""
    return (
        bool(text) and re.search(rf"\S +{re.escape(' '.join(program.words))}(?: +[\[<(A-Z-]|$)", text, re.M) is not None
    )


def _worth(usage: HelpText, text: str) -> tuple[int, int]:
    """The fullest answer; of equal ones, that without a complaint about how it was asked."""
    return len(usage.arguments) + len(usage.subcommands) + usage.has_synopsis, -len(text)


def _missing(others: list[Argument], known: list[Argument], own: bool = False) -> list[Argument]:
    flags = {flag for argument in known for flag in argument.flags}
    return [other for other in others if (other.flags or own) and not flags.intersection(other.flags)]


def _manual(program: Program, repository: RepositoryFiles) -> str:
    name = "-".join([posixpath.basename(program.name), *program.words])
    files = repository.by_name.get(f"{name}.1") or repository.by_name.get(f"{name}.1.in") or []
    return manual_as_help(repository.text(files[0])) if files else ""


def _with_roles(program: Program) -> Program:
    return replace(program, arguments=[with_role(argument) for argument in program.arguments])


def _taught(programs: list[Program], repository: RepositoryFiles) -> tuple[list[Program], dict[str, float]]:
    """Each with what the repository's command lines add to it, and how far those lines put each forward."""
    known = {program.target: program for program in programs}
    shown = dict.fromkeys(known, 0.0)
    for script in find_scripts(repository, names_of(programs)) if programs else ():
        lines = [(command, found) for command in script.commands if (found := invoked(command.words, programs))]
        for target in {program.target for _, (program, _) in lines}:
            shown[target] += weight_of(script.kind, script.file)
        for command, (program, words) in lines:
            if not (program.standard or script.only_mentions(command, program) or any(map(_is_explanation, words))):
                known[program.target] = learn(known[program.target], words)
    return list(known.values()), shown


def _is_explanation(word: str) -> bool:
    return re.fullmatch(r"(?i)options?|\.\.\.|args", word) is not None


def _unloadable(program: Program) -> Problem:
    """A program often has its package's name, and its failure must not pass for the package's."""
    where = program.file or f"the program {program.name}"
    return replace(failed_evidence(where, program.load_error[:300], program.load_error), stage="survey")
