"""What R's failures mean."""

import re
from collections import Counter

from toolrosella.adapters.r.toolchain import conda_name
from toolrosella.packages.system import missing_from_system
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, Problem
from toolrosella.toolkit.hints import Fix, Hints

MOST_PACKAGES = 4  # added in one round, the most missed first
_MISSING = re.compile(r"(?:no package called|dependency|[Tt]he package) [\u2018'\"`]([A-Za-z][A-Za-z0-9.]*)")


def diagnose(context: Context, report: CodeReport, hints: Hints, problems: list[Problem]) -> list[Fix]:
    missed: Counter[str] = Counter()
    for problem in problems:
        for name in set(_MISSING.findall(f"{problem.message}\n{problem.log}")):
            if conda_name(name) not in hints.conda and name not in hints.drop:
                missed[name] += problem.count
    libraries = (
        each.conda
        for problem in problems
        if problem.kind == "system_library"
        for each in missing_from_system(f"{problem.message}\n{problem.log}")
    )
    fixes = [Fix(reason=f"The build needs {name}.", hints=Hints(conda=[name])) for name in dict.fromkeys(libraries)]
    return fixes + [
        Fix(reason=f"The code uses the R package {name}.", hints=Hints(conda=[conda_name(name)]))
        for name, _ in missed.most_common(MOST_PACKAGES)
    ]
