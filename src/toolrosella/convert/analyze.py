"""The analyze stage: which languages a repository has, and a Code Report from each."""

from collections import Counter
from pathlib import Path

from msgspec.structs import replace

from toolrosella.adapters import adapters, adapters_for
from toolrosella.repository import patching, roles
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
    part = _chosen_part(context.toolkit.source, hints.subfolder)
    languages = [name for name, adapter in adapters().items() if adapter.applies(part)]
    if not languages:
        raise StageError(_nothing_to_convert(context, part))
    reports = [_report(context, name, hints) for name in languages]
    main, *lesser = sorted(reports, key=lambda report: _weight(report, part), reverse=True) if reports[1:] else reports
    reports = [main, *(replace(report, is_lesser=True) for report in lesser)]
    # Scripts often need the program or library that lies beside them, even to load.
    return sorted(reports, key=lambda report: not (main.is_loose and adapters()[report.language].serves_scripts))


def _chosen_part(source: Path, subfolder: str) -> Path:
    part = source / subfolder.strip("/")
    if not part.is_dir() or not part.resolve().is_relative_to(source.resolve()):
        message = f"The hinted subfolder {subfolder!r} is not a folder of the repository."
        raise StageError(
            Problem(stage="analyze", kind="source", message=message, hint="Mend `subfolder` in the hints.")
        )
    return part


def _weight(report: CodeReport, part: Path) -> tuple[bool, int]:
    """It decides which part goes first and may take the most time, and never whether one is converted."""
    adapter = adapters()[report.language]
    suffixes = adapter.sources or adapter.suffix.lower()
    own = sum(file.lower().endswith(suffixes) and not roles.is_aside(file) for file in source_files(part))
    return bool(report.distribution and not report.project), own


def _report(context: Context, language: str, hints: Hints) -> CodeReport:
    menders = [] if hints.as_written else adapters_for(language)
    problems = [problem for adapter in menders for problem in adapter.prepare(context, hints)]
    report = adapters()[language].analyze(context, hints)
    return replace(report, problems=[*problems, *report.problems])


def _nothing_to_convert(context: Context, part: Path) -> Problem:
    files = list(source_files(part))
    languages = Counter(filter(None, (_OTHER_LANGUAGES.get(file.rpartition(".")[2].lower()) for file in files)))
    *titles, last = (each.title for each in adapters().values())
    hint = f"Give a repository of {', '.join(titles)} or {last}."
    if languages:
        message = f"{context.source.spec} is written in {languages.most_common(1)[0][0]}, which is not supported."
        return Problem(stage="analyze", kind="unsupported", message=message, hint=hint)
    message = f"{context.source.spec} {'holds no code that can be converted' if files else 'is empty'}."
    return Problem(stage="analyze", kind="source", message=message, hint=hint)
