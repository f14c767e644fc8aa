"""Surveying a built Java library, and running its evidence."""

import re
from pathlib import Path

import msgspec
from msgspec.structs import replace

from toolrosella.adapters import programs as commands
from toolrosella.adapters.java import evidence, junit, toolchain
from toolrosella.adapters.java.environment import PROGRAMS, WORKER, built_file
from toolrosella.adapters.java.jars import packages_in
from toolrosella.adapters.java.javadoc import read_javadoc
from toolrosella.adapters.java.symbols import Built, Main, as_symbols
from toolrosella.evidence import recordings
from toolrosella.evidence.model import Environment, Observation, Survey
from toolrosella.repository.about import read_text
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, Symbol
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.model import JsonObject

MAX_PROGRAMS = 30
FILES_A_SECOND = 2  # all of the evidence is compiled before any runs, so only this much of it is taken
COMPILE_SECONDS = 15.0
TRACER_MEMORY = "-Xmx2g"


def survey(context: Context, report: CodeReport, environment: Environment) -> Survey:
    built = msgspec.json.decode(built_file(context).read_bytes(), type=Built)
    symbols = _with_swaps(as_symbols(built.members, WORKER), environment)
    if PROGRAMS not in environment.workers:
        return Survey(symbols=symbols)
    mains = sorted(built.mains, key=lambda main: main.name not in environment.programs)[:MAX_PROGRAMS]
    taken = {symbol.target for symbol in symbols}
    programs = [_program(context, main, mains, taken, environment) for main in mains]
    found = commands.survey(context, programs, PROGRAMS, environment.workers[PROGRAMS])
    return Survey(symbols=symbols + _with_swaps(found.symbols, environment), problems=found.problems)


def _with_swaps(symbols: list[Symbol], environment: Environment) -> list[Symbol]:
    return [replace(symbol, notes=[*symbol.notes, *environment.tool_notes]) for symbol in symbols]


def _program(
    context: Context, main: Main, mains: list[Main], taken: set[str], environment: Environment
) -> commands.Program:
    worker = environment.workers[WORKER]
    name = re.split(r"[.$]", main.name)[-1]
    if name in taken or sum(other.name.endswith(f".{name}") for other in mains) > 1:
        name = f"{main.name}.main"
    classpath = ":".join(f"{{toolkit}}/{entry}" for entry in worker.config["classpath"])
    is_the_jar = main.name in environment.programs or len(mains) == 1
    text = read_text(context.toolkit.source, main.file)
    variable = re.search(r"\bvoid\s+main\s*\([^)]*?(\w+)\s*(?:\[\s*\])?\s*\)", text)
    return commands.Program(
        name=name,
        command=[*worker.command[: worker.command.index("-cp")], "-cp", classpath, main.name],
        spellings=[main.name, *(["*.jar"] if is_the_jar else [])],
        launchers=["java"],
        typed=["java", main.name],
        # One that never looks at its arguments would run when asked for help.
        described=bool(variable) and len(re.findall(rf"\b{variable[1] if variable else ''}\b", text)) == 1,
        reads_stdin="System.in" in text,
        summary=read_javadoc(main.comment).summary,
        file=main.file,
    )


def observe(
    context: Context, report: CodeReport, environment: Environment, found: Survey, hints: Hints, seconds: float
) -> Observation:
    traced = _traced(context, report, environment, hints, seconds * (0.7 if PROGRAMS in environment.workers else 1))
    if PROGRAMS not in environment.workers:
        return traced
    ran = commands.observe(context, found, PROGRAMS, environment.workers[PROGRAMS], hints, seconds / 2)
    return traced.plus(ran)


def _traced(
    context: Context, report: CodeReport, environment: Environment, hints: Hints, seconds: float
) -> Observation:
    source, worker = context.toolkit.source, environment.workers[WORKER]
    wanted = [each for each in report.evidence if not recordings.is_skipped(each.file, hints)]
    chosen, left = wanted[: int(seconds * FILES_A_SECOND) + 10], wanted[int(seconds * FILES_A_SECOND) + 10 :]
    hinted = list(recordings.hinted_examples(hints, "java"))
    documents = [(name, [(1, code)]) for _, name, code in hinted]
    documents += [
        (e.file, evidence.snippets_in(read_text(source, e.file))) for e in chosen if not e.file.endswith(".java")
    ]
    entries = [*worker.config["classpath"], *environment.test_libraries]
    classpath = [context.toolkit.folder / entry for entry in entries] + _test_resources(source, report.helper_files)
    texts = [
        text for at, each in enumerate(documents) for text in evidence.as_sources(*each, list(report.packages), at)
    ]
    files = evidence.with_helpers(source, [e.file for e in chosen if e.file.endswith(".java")], report.helper_files)
    plan: JsonObject = {
        "classpath": list(map(str, classpath)),
        "files": files,
        "texts": texts + (junit.stand_ins(packages_in(classpath)) if files else []),
    }
    java, *options, _ = worker.command
    tracer = recordings.Tracer(
        replace(worker, command=[java, *toolchain.BRIEF, TRACER_MEMORY, "-ea", *options, "toolrosella.Tracer"]),
        plan,
        lanes=1,
        start_seconds=COMPILE_SECONDS,
    )
    runs = [{"kind": kind, "file": name} for kind, name, _ in hinted] + [
        {"kind": e.kind, "file": e.file} for e in chosen
    ]
    observed = recordings.record(context, tracer, runs, seconds)
    return replace(observed, not_reached=observed.not_reached + [each.file for each in left])


def _test_resources(source: Path, files: list[str]) -> list[Path]:
    modules = {file.partition("src/test/")[0] for file in files if "src/test/" in file}
    return [source / module / "src/test/resources" for module in sorted(modules)]
