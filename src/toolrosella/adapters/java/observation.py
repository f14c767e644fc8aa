"""Running a Java library's evidence under its tracer."""

from pathlib import Path

from msgspec.structs import replace

from toolrosella.adapters.java import evidence, junit, toolchain
from toolrosella.adapters.java.environment import WORKER
from toolrosella.adapters.java.jars import packages_in
from toolrosella.evidence import recordings
from toolrosella.evidence.model import Observation
from toolrosella.evidence.runner import Guest, with_program
from toolrosella.evidence.schedule import Plan
from toolrosella.repository.about import read_text
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.model import JsonObject

FILES_A_SECOND = 2  # all of the evidence is compiled before any runs, so only this much of it is taken
COMPILE_SECONDS = 15.0
TRACER_MEMORY = "-Xmx2g"


def observe(context: Context, plan: Plan) -> Observation:
    report, environment, seconds = plan.report, plan.environment, plan.seconds
    source, worker = context.toolkit.source, environment.workers[WORKER]
    most = int(seconds * FILES_A_SECOND) + 10
    chosen = plan.likeliest()[:most]
    hinted = plan.examples("java")
    if not chosen and not hinted:
        return Observation()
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
    job: JsonObject = {
        "classpath": list(map(str, classpath)),
        "files": files,
        "texts": texts + (junit.stand_ins(packages_in(classpath)) if files else []),
    }
    java, *words = with_program(worker, "toolrosella.Tracer").command
    tracer = Guest(replace(worker, command=[java, *toolchain.BRIEF, TRACER_MEMORY, "-ea", *words]))
    runs = [{"kind": kind, "file": name} for kind, name, _ in hinted] + [
        {"kind": e.kind, "file": e.file} for e in chosen
    ]
    return recordings.record(context, tracer, job, runs, seconds, lanes=1, start_seconds=COMPILE_SECONDS)


def _test_resources(source: Path, files: list[str]) -> list[Path]:
    modules = {file.partition("src/test/")[0] for file in files if "src/test/" in file}
    return [source / module / "src/test/resources" for module in sorted(modules)]
