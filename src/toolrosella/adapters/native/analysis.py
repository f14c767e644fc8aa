"""Reading a repository of C, C++ or Fortran."""

from pathlib import Path

from toolrosella.adapters.native import packaged
from toolrosella.adapters.native.sources import Sources
from toolrosella.repository import about
from toolrosella.repository.roles import is_example
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, Module
from toolrosella.toolkit.hints import Hints


def applies(source: Path) -> bool:
    return (source / packaged.MARKER).is_file() or Sources(source).is_a_project()


def analyze(context: Context, hints: Hints) -> CodeReport:
    source = context.toolkit.source
    mains = Sources(source).mains
    return CodeReport(
        language="native",
        summary=about.summary(source),
        license=about.license_name(source),
        citation=about.citation(source),
        modules=[Module(name=file, file=file, role="example" if is_example(file) else "program") for file in mains],
    )
