"""Reading an R repository."""

import re
from collections import Counter
from pathlib import Path

from toolrosella.adapters.r import functions, scripts
from toolrosella.adapters.r.description import description, is_own_place, package_folder, packages_in, requirements
from toolrosella.adapters.r.evidence import find_evidence, packages_used
from toolrosella.repository import about
from toolrosella.repository.prominence import weight_of
from toolrosella.text import clean
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, Evidence, Problem
from toolrosella.toolkit.hints import Hints

# Small, and taken for granted by examples: R's recommended packages, and the test frameworks.
_USUAL = frozenset(
    {"MASS", "Matrix", "lattice", "survival", "nlme", "boot", "cluster", "mgcv", "rpart", "nnet", "class", "foreign"}
    | {"KernSmooth", "testthat", "tinytest"}
)
_COMMON_SHARE = 0.25  # another suggested package is installed if this much of the evidence uses it


def analyze(context: Context, hints: Hints) -> CodeReport:
    source = context.toolkit.source
    files = list(about.source_files(source))
    chosen = f"{hints.subfolder.strip('/')}/"
    folder = chosen if hints.subfolder and description(source, chosen) else package_folder(source)
    fields = {} if folder is None else description(source, folder)
    evidence = [] if folder is None else find_evidence(source, folder, files)
    if folder is None:
        scripts.respell_paths(context.toolkit, files)
    programs = scripts.find_scripts(source, files, folder)
    loose = functions.find_files(source, scripts.r_files(files)) if folder is None else []
    name = functions.package_name(context.source.name) if loose else fields.get("Package", "")
    optional = _worth_installing(packages_in(fields, "Suggests"), evidence)
    optional += [used for file in programs + loose for used in packages_used(about.read_text(source, file))]
    return CodeReport(
        language="r",
        distribution=name,
        version=clean(fields.get("Version", ""), 50),
        summary=clean(". ".join(filter(None, map(fields.get, ("Title", "Description")))), 400) or about.summary(source),
        license=clean(fields.get("License", ""), 100) or about.license_name(source),
        citation=about.citation(source / (folder or "")),
        packages={name: folder or "."} if name else {},
        library_files=loose,
        entry_points={file: file for file in programs},
        dependencies=requirements(fields),
        evidence=evidence,
        prominence=_prominence(name, evidence),
        problems=[] if hints.subfolder else _other_packages(source, files, folder),
        project=folder or "",
        optional_dependencies=sorted(set(optional) - {name}),
    )


def _other_packages(source: Path, files: list[str], chosen: str | None) -> list[Problem]:
    folders = (
        file.removesuffix("DESCRIPTION") for file in files if file.endswith("/DESCRIPTION") and is_own_place(file)
    )
    return [
        Problem(
            stage="analyze",
            kind="unsupported",
            message=f"The R package in {folder} is left out, since a toolkit holds one.",
            where=folder,
            hint=f'Convert again with another --name, and the hint subfolder = "{folder.rstrip("/")}".',
            language="r",
        )
        for folder in folders
        if folder != chosen and description(source, folder)
    ]


def _worth_installing(suggested: list[str], evidence: list[Evidence]) -> list[str]:
    uses = Counter(name for each in evidence for name in each.imports)
    if not any(each.kind == "test" for each in evidence):
        suggested = [name for name in suggested if name not in ("testthat", "tinytest")]
    is_common = max(_COMMON_SHARE * len(evidence), 2)
    return [name for name in suggested if name in _USUAL or (uses[name] >= is_common and name != "knitr")]


def _prominence(package: str, evidence: list[Evidence]) -> dict[str, float]:
    weights: dict[str, float] = {}
    for each in evidence:
        for name in each.mentions if each.kind not in ("test", "doctest") else ():
            weights[f"{package}::{name}"] = weights.get(f"{package}::{name}", 0) + weight_of(each.kind, each.file)
    return weights


_SUPPORTING = re.compile(r"(?i)(?:^|/)(?:tools|examples?|contrib|sandbox|misc|validation|paper|figures?)/")


_OTHER_CODE = (".py", ".ipynb", ".java", ".c", ".cpp", ".cc", ".f90")


def applies(source: Path) -> bool:
    folder = package_folder(source)
    if folder == "":
        return True
    files = [file for file in about.source_files(source) if is_own_place(file)]
    if not any(file.endswith(_OTHER_CODE) and not (folder and file.startswith(folder)) for file in files):
        return bool(scripts.r_files(files))
    # Beside a project in another language, some R only makes its figures or its test data.
    own = [file for file in files if not _SUPPORTING.search(file)]
    return f"{folder}DESCRIPTION" in own or bool(scripts.find_scripts(source, own, None))
