"""The Code Report of a Python repository."""

import re
import sys
from pathlib import Path, PurePosixPath

from toolrosella.adapters.python.analysis import layout
from toolrosella.adapters.python.analysis.layout import Layout
from toolrosella.adapters.python.analysis.modules import role_of
from toolrosella.adapters.python.analysis.prominence import Prominence
from toolrosella.adapters.python.analysis.reading import FileFacts, read_files, shows_code, skipped
from toolrosella.adapters.python.analysis.static import symbols_in
from toolrosella.adapters.python.environment.declared import read_declared
from toolrosella.repository import about, roles, scan
from toolrosella.repository.packaging.project import Packaging, named_projects, read_packaging
from toolrosella.text import clean
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, Evidence, Module, Symbol
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.model import EvidenceKind

MAX_PARSED_CHARACTERS = 1_500_000  # about a second's work
_OTHER_LANGUAGES = (".c", ".cc", ".cpp", ".cxx", ".f", ".f90", ".java", ".r", ".rs", ".go", ".jl", ".m", ".js")
_VERSION = re.compile(r"""^(?:__version__|version|VERSION)\s*(?::\s*str\s*)?=\s*['"](\d[\w.+!-]*)['"]""", re.M)
_LEADING_STRING = re.compile(r"""(?:#.*\n|[ \t]*\n)*[rRuU]?(\"\"\"|''')(?s:(.{0,2000}?))(?:\1|\w\.\s*\n\s*\n|\Z)""")


def applies(source: Path) -> bool:
    """True unless the Python here only builds, tests or documents a project in another language."""
    files = [file for file in about.source_files(source) if not roles.is_aside(file)]
    python = [file for file in files if file.endswith((".py", ".ipynb", ".pyx"))]
    own = (file for file in python if not roles.of_file(file) & {"test", "docs"} and not layout.is_build_file(file))
    is_alone = bool(python) and not any(file.lower().endswith(_OTHER_LANGUAGES) for file in files)
    project = layout.project_folder(list(about.source_files(source)))
    return any(own) or is_alone or (project is not None and bool(read_packaging(source, project).name))


def analyze(context: Context, hints: Hints) -> CodeReport:
    return read_repository(context.toolkit.source, hints)


def read_repository(source: Path, hints: Hints) -> CodeReport:
    files = list(about.source_files(source))
    chosen = _folder(hints.subfolder)
    inside = [file for file in files if not chosen or file.startswith(chosen + "/")]
    projects = named_projects(source, inside)
    project = chosen or layout.main_project(files, list(projects))
    metadata = read_declared(source, project)
    readings, problems = read_files(source, [file for file in files if not file.startswith(("build/", "dist/"))])
    problems += [skipped(file, "it is not TOML") for file in metadata.unreadable if file.endswith("pyproject.toml")]
    imported = {path for reading in readings for item in reading.imports for path in _with_parents(item.path)}
    found = layout.find_layout(inside, project, metadata, imported, hints.import_roots)
    others = {folder: packaging for folder, packaging in projects.items() if folder != project}
    found = layout.with_other_projects(found, inside, others, imported)
    if project and not chosen:
        found = layout.with_scripts_outside(found, inside, list(projects), about.readme(source), imported)
    entry_points = {name: target for each in others.values() for name, target in each.entry_points.items()}
    local = _local_names(files, found)
    modules = _modules(readings, found, local)
    prominence = Prominence(found.packages, (item for reading in readings for item in reading.imports))
    evidence = _evidence(readings, {module.file: module for module in modules}, found, local, prominence)
    return CodeReport(
        language="python",
        distribution=metadata.name,
        version=metadata.version or _version(readings, found),
        summary=_summary(source, metadata),
        license=clean(metadata.license, 100) or about.license_name(source),
        citation=about.citation(source),
        packages=found.packages,
        modules=modules,
        symbols=_symbols(readings, modules),
        entry_points=entry_points | metadata.entry_points,
        dependencies=list(dict.fromkeys(map(str, metadata.required or metadata.listed))),
        evidence=evidence,
        prominence=prominence.weights(),
        problems=problems,
        project=project,
        is_loose=found.loose,
        import_roots=found.import_roots,
        uses=prominence.paths(),
    )


def _folder(text: str) -> str:
    return "/".join(PurePosixPath(text).parts)


def _with_parents(path: str) -> list[str]:
    parts = path.split(".")
    return [".".join(parts[:end]) for end in range(1, len(parts) + 1)]


def _local_names(files: list[str], found: Layout) -> dict[str, set[str]]:
    """For each folder, the top-level names that a file there could mean by an import without meaning a dependency."""
    names: dict[str, set[str]] = {"": set(found.packages) | set(sys.stdlib_module_names) | {"", "__main__"}}
    for file in files:
        if file.endswith(".py"):
            parts = file.removesuffix(".py").split("/")
            for depth, part in enumerate(parts):
                names.setdefault("/".join(parts[:depth]), set()).add(part)
    return names


def _outside(file: str, imports: list[scan.Import], found: Layout, local: dict[str, set[str]]) -> list[str]:
    # Inside an installed package, `import yaml` means the dependency even beside a file yaml.py.
    beside = "" if found.module_name(file) and not found.loose else file.rpartition("/")[0]
    return sorted({item.top for item in imports} - local[""] - local.get(beside, set()))


def _modules(readings: list[FileFacts], found: Layout, local: dict[str, set[str]]) -> list[Module]:
    named = [(found.module_name(reading.file), reading) for reading in readings if reading.file.endswith(".py")]
    named = [(name, reading) for name, reading in named if _is_module(name, reading.file, found)]
    known = {name for name, _ in named if name}
    uses = {reading.file: _own_modules(name, reading, known) for name, reading in named}
    used = {name for names in uses.values() for name in names}
    return [
        Module(
            name=name or reading.file,
            file=reading.file,
            role=role_of(name, reading.file, reading.text, reading.code, loose=found.loose, imported=name in used),
            summary=_module_summary(reading.text),
            calls=uses[reading.file],
            imports=_outside(reading.file, reading.imports, found, local),
        )
        for name, reading in named
    ]


def _is_module(name: str, file: str, found: Layout) -> bool:
    if name:
        below = name.split(".")[1:]
        # `testing` and `test_statistics` may be part of the API; a folder of tests is not.
        folders = below if file.endswith("__init__.py") else below[:-1]
        is_test = "test" in roles.of_place("/".join([*folders, ""])) or below[-1:] in (
            ["conftest"],
            ["setup"],
            ["tests"],
        )
        return not is_test and not (found.loose and roles.is_test(file))
    is_ours = roles.is_library_place(file) and not roles.is_test(file)
    return found.loose and is_ours and not layout.is_build_file(file) and not file.endswith("__init__.py")


def _own_modules(name: str, reading: FileFacts, known: set[str]) -> list[str]:
    package = name.split(".") if reading.file.endswith("__init__.py") else name.split(".")[:-1]
    used = set()
    for item in reading.imports:
        module = item.module.lstrip(".")
        dots = len(item.module) - len(module)
        base = package[: len(package) + 1 - dots] if dots else []
        path = ".".join(filter(None, [*base, module]))
        used.add(next((p for p in (f"{path}.{item.name}", path, ".".join([*package, path])) if p in known), name))
    return sorted(used - {name})


def _symbols(readings: list[FileFacts], modules: list[Module]) -> list[Symbol]:
    """The API as it is written, from the top down. That of a large library is completed by the survey."""
    texts = {reading.file: reading.text for reading in readings}
    symbols, left = [], MAX_PARSED_CHARACTERS
    for module in sorted(modules, key=lambda module: module.name.count(".")):
        if module.role not in ("script", "private") and len(texts[module.file]) <= left:
            left -= len(texts[module.file])
            symbols += symbols_in(module, texts[module.file])
    return symbols


def _module_summary(text: str) -> str:
    match = _LEADING_STRING.match(text[:8000])
    opening = match[0].partition(match[1])[2].removesuffix(match[1]) if match else ""
    return clean(about.without_markup(opening.strip().partition("\n\n")[0]), 200)


def _evidence(
    readings: list[FileFacts],
    modules: dict[str, Module],
    found: Layout,
    local: dict[str, set[str]],
    prominence: Prominence,
) -> list[Evidence]:
    evidence = []
    for reading in readings:
        file, module = reading.file, modules.get(reading.file)
        for kind in _kinds(reading, module, found):
            imports = scan.imports(reading.examples) if kind == "doctest" else reading.imports
            called = scan.calls(reading.examples) if kind == "doctest" else reading.calls()
            is_prose = kind in ("readme", "docs")
            prominence.add(kind, file, imports, called, reading.text if is_prose else "")
            if is_prose and not any(i.top in found.packages for i in imports) and not shows_code(reading.text, file):
                continue
            name = found.module_name(file) if file.endswith(".py") else ""
            outside = _outside(file, imports, found, local)
            evidence.append(
                Evidence(kind=kind, file=file, imports=outside, mentions=scan.mentions(called, imports), module=name)
            )
    return evidence


def _kinds(reading: FileFacts, module: Module | None, found: Layout) -> list[EvidenceKind]:
    file = reading.file
    name = file.rpartition("/")[2]
    is_timing = name.endswith(".py") and "benchmark" in roles.of_file(file)
    if not module and (is_timing or roles.is_aside(file)) and not roles.is_front_page(file):
        return []
    if name.endswith(".ipynb"):
        return ["notebook"] if reading.code.strip() else []
    if not name.endswith(".py"):
        return ["readme" if roles.is_readme(file) else "docs"]
    if layout.is_build_file(file) or (name == "__init__.py" and not module):
        return []
    if roles.is_test(file) and re.search(r"def test|unittest|assert", reading.code):
        return ["test"]
    is_example = roles.is_example(file) and name != "__init__.py"
    if module:
        return _module_kinds(reading, module, is_example)
    if not any(item.top in found.packages for item in reading.imports):
        return []
    return ["example" if is_example or "docs" in roles.of_place(file) else "script"]


def _module_kinds(reading: FileFacts, module: Module, is_example: bool) -> list[EvidenceKind]:
    kinds: list[EvidenceKind] = ["doctest"] if reading.examples and module.role != "script" else []
    main = scan.main_block(reading.code)
    if module.role == "script" or (main and not re.search(r"doctest|unittest|pytest|\bpass\s*$", main)):
        kinds.append("example" if is_example else "script")
    return kinds


def _version(readings: list[FileFacts], found: Layout) -> str:
    files = [
        (place + end).removeprefix("./")
        for place in found.packages.values()
        for end in ("/__init__.py", "/_version.py", "/version.py", "")
    ]
    texts = {reading.file: reading.code for reading in readings}
    return next((match[1] for file in files if (match := _VERSION.search(texts.get(file, "")))), "")


def _summary(source: Path, metadata: Packaging) -> str:
    declared = clean(" ".join(metadata.summary.split()), 400)
    return declared if len(declared.split()) >= 3 else about.summary(source) or declared
