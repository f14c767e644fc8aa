"""R packages and Rscript scripts. Every conversion asks `applies`, so the rest is imported only when it is needed."""

import re
from pathlib import Path

from toolrosella.adapters.r.description import SIDE_FOLDERS, package_folder
from toolrosella.evidence.model import Environment, Observation, Survey
from toolrosella.repository import about
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, Problem
from toolrosella.toolkit.hints import Fix, Hints
from toolrosella.toolkit.model import Manifest, Step

NAME = "r"
_SUPPORTING = re.compile(r"(?i)(?:^|/)(?:tools|examples?|contrib|sandbox|misc|validation|paper|figures?)/")
_OTHER_CODE = (".py", ".ipynb", ".java", ".c", ".cpp", ".cc", ".f90")


def applies(source: Path) -> bool:
    folder = package_folder(source)
    if folder == "":
        return True
    files = [file for file in about.source_files(source) if not SIDE_FOLDERS.search(file)]
    own = [file for file in files if file.lower().endswith((".r", ".rscript"))]
    others = sum(file.endswith(_OTHER_CODE) and not (folder and file.startswith(folder)) for file in files)
    # Beside a larger project in another language, a little R makes its figures or its test data.
    own = [file for file in own if not (others and _SUPPORTING.search(file))]
    return bool(own) and (10 if folder else 3) * len(own) >= others


def fetch(context: Context) -> None:
    if context.source.key.startswith("conda:r-"):
        from toolrosella.adapters.r import stages

        stages.fetch(context)


def analyze(context: Context, hints: Hints) -> CodeReport:
    from toolrosella.adapters.r import analysis

    return analysis.analyze(context, hints)


def build(context: Context, report: CodeReport, hints: Hints) -> Environment:
    from toolrosella.adapters.r import environment

    return environment.build(context, report, hints)


def survey(context: Context, report: CodeReport, environment: Environment) -> Survey:
    from toolrosella.adapters.r import stages

    return stages.survey(context, report, environment)


def observe(
    context: Context, report: CodeReport, environment: Environment, survey: Survey, hints: Hints, seconds: float
) -> Observation:
    from toolrosella.adapters.r import stages

    return stages.observe(context, report, environment, survey, hints, seconds)


def diagnose(context: Context, report: CodeReport, hints: Hints, problems: list[Problem]) -> list[Fix]:
    from toolrosella.adapters.r import diagnosis

    return diagnosis.diagnose(hints, problems)


def render(manifest: Manifest, steps: list[Step], folder: Path | None = None) -> str:
    from toolrosella.adapters.r import rendering

    return rendering.render(manifest, steps)
