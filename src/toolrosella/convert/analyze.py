"""The analyze stage: which languages a repository has, and a Code Report from each."""

from collections import Counter

from msgspec.structs import replace

from toolrosella.adapters import adapters, adapters_for
from toolrosella.repository import patching
from toolrosella.repository.about import source_files
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, Problem, StageError
from toolrosella.toolkit.hints import Hints

_OTHER_LANGUAGES = {
    "jl": "Julia", "m": "MATLAB or Objective-C", "rs": "Rust", "go": "Go", "js": "JavaScript", "ts": "TypeScript",
    "rb": "Ruby", "pl": "Perl", "pm": "Perl", "cs": "C#", "hs": "Haskell", "scala": "Scala", "kt": "Kotlin",
    "swift": "Swift", "lua": "Lua", "php": "PHP", "pro": "IDL", "sas": "SAS", "do": "Stata", "nb": "Mathematica",
    "wl": "Mathematica", "nf": "Nextflow", "sh": "shell", "ml": "OCaml", "ex": "Elixir", "cu": "CUDA", "zig": "Zig",
}  # fmt: skip


def fetch_packages(context: Context) -> None:
    """A `conda:` source has no files until the adapter that knows such a package has installed it."""
    if context.source.kind == "conda":
        for adapter in adapters().values():
            if not any(context.toolkit.source.iterdir()):
                adapter.fetch(context)


def analyze(context: Context, hints: Hints) -> list[CodeReport]:
    context.progress("analyze", "reading the code")
    patching.follow(context.toolkit, hints)
    reports = [
        _report(context, name, hints) for name, adapter in adapters().items() if adapter.applies(context.toolkit.source)
    ]
    if not reports:
        raise StageError(_nothing_to_convert(context))
    return reports


def _report(context: Context, language: str, hints: Hints) -> CodeReport:
    menders = [] if hints.as_written else adapters_for(language)
    problems = [problem for adapter in menders for problem in adapter.prepare(context, hints)]
    report = adapters()[language].analyze(context, hints)
    return replace(report, problems=[*problems, *report.problems])


def _nothing_to_convert(context: Context) -> Problem:
    files = list(source_files(context.toolkit.source))
    languages = Counter(filter(None, (_OTHER_LANGUAGES.get(file.rpartition(".")[2].lower()) for file in files)))
    *titles, last = (each.title for each in adapters().values())
    hint = f"Give a repository of {', '.join(titles)} or {last}."
    if languages:
        message = f"{context.source.spec} is written in {languages.most_common(1)[0][0]}, which is not supported."
        return Problem(stage="analyze", kind="unsupported", message=message, hint=hint)
    message = f"{context.source.spec} {'holds no code that can be converted' if files else 'is empty'}."
    return Problem(stage="analyze", kind="source", message=message, hint=hint)
