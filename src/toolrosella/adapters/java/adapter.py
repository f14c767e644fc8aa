"""Java libraries and programs. Every conversion asks `applies`, so the rest is imported only when it is needed."""

from pathlib import Path

from toolrosella.adapters.java.layout import BUILD_FILES, role_of
from toolrosella.evidence.model import Environment, Observation, Survey
from toolrosella.repository import about
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, Problem
from toolrosella.toolkit.hints import Fix, Hints
from toolrosella.toolkit.model import Manifest, Step

NAME = "java"
_OTHER_CODE = (".py", ".ipynb", ".R", ".r", ".c", ".cpp", ".cc", ".f90")


def applies(source: Path) -> bool:
    files = list(about.source_files(source))
    own = [file for file in files if file.endswith(".java") and role_of(file) == "main"]
    if not own or (source / "DESCRIPTION").exists():
        return False  # an R package's Java is only its back end
    others = sum(file.endswith(_OTHER_CODE) for file in files)
    # A few files in a larger project of another language are its bindings or its helpers.
    counted = [file for file in own if not (others and file.startswith(("tools/", "contrib/", "extern")))]
    return any(name in files for name in BUILD_FILES) or 3 * len(counted) >= others


def analyze(context: Context, hints: Hints) -> CodeReport:
    from toolrosella.adapters.java import analysis

    return analysis.analyze(context, hints)


def build(context: Context, report: CodeReport, hints: Hints) -> Environment:
    from toolrosella.adapters.java import environment

    return environment.build(context, report, hints)


def survey(context: Context, report: CodeReport, environment: Environment) -> Survey:
    from toolrosella.adapters.java import stages

    return stages.survey(context, report, environment)


def observe(
    context: Context, report: CodeReport, environment: Environment, survey: Survey, hints: Hints, seconds: float
) -> Observation:
    from toolrosella.adapters.java import stages

    return stages.observe(context, report, environment, survey, hints, seconds)


def diagnose(context: Context, report: CodeReport, hints: Hints, problems: list[Problem]) -> list[Fix]:
    """The build has already tried each repository and each stand-in, so no hint could add anything."""
    return []


def render(manifest: Manifest, steps: list[Step], folder: Path | None = None) -> str:
    from toolrosella.adapters.java import rendering

    return rendering.render(manifest, steps)
