"""Reading a Java repository."""

from pathlib import Path

from toolrosella.adapters.java import layout
from toolrosella.adapters.java.declared import read_declared
from toolrosella.adapters.java.evidence import find_evidence
from toolrosella.adapters.java.layout import BUILD_FILES, role_of
from toolrosella.repository import about
from toolrosella.repository.prominence import weight_of
from toolrosella.text import clean
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, Problem
from toolrosella.toolkit.hints import Hints


def analyze(context: Context, hints: Hints) -> CodeReport:
    source = context.toolkit.source
    within = f"{hints.subfolder.strip('/')}/".lstrip("/")
    files = [file for file in about.source_files(source) if file.startswith(within) or "/" not in file]
    declared = read_declared(source, files, lambda artifact: "")
    evidence = find_evidence(source, files)
    tests = {each.file for each in evidence if each.kind == "test"}
    java = [file for file in files if file.endswith(".java") and layout.role_of(file) != "other"]
    main = [file for file in java if layout.role_of(file) == "main" and file not in tests]
    prominence: dict[str, float] = {}
    for each in evidence:
        for name in each.mentions if each.kind not in ("test", "doctest") else ():
            for key in (name, f".{name}"):
                prominence[key] = prominence.get(key, 0) + weight_of(each.kind, each.file)
    return CodeReport(
        language="java",
        distribution=clean(declared.name, 100),
        version=clean(declared.version, 50),
        summary=clean(declared.summary, 400) or about.summary(source),
        license=about.license_name(source),
        citation=about.citation(source),
        packages={layout.package_of(about.read_text(source, file, 20_000)): file.rpartition("/")[0] for file in main},
        dependencies=list(dict.fromkeys(map(str, declared.dependencies))),
        evidence=evidence,
        prominence=prominence,
        problems=[Problem(stage="analyze", kind="syntax", message=fault, hint="Mend it.") for fault in declared.faults],
        library_files=main,
        helper_files=sorted(set(java) - set(main)),
    )


_OTHER_CODE = (".py", ".ipynb", ".R", ".r", ".c", ".cpp", ".cc", ".f90")


def applies(source: Path) -> bool:
    files = list(about.source_files(source))
    own = [file for file in files if file.endswith(".java") and role_of(file) == "main"]
    if not own or (source / "DESCRIPTION").exists():
        return False  # an R package's Java is only its back end
    is_alone = not any(file.endswith(_OTHER_CODE) for file in files)
    is_built = any(name in files for name in BUILD_FILES)
    return is_alone or is_built or not all(file.startswith(("tools/", "contrib/", "extern")) for file in own)
