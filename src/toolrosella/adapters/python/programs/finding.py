"""Which of a repository's files are programs for its users."""

import posixpath
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from toolrosella.adapters.python.analysis import layout
from toolrosella.repository import about, roles, scan
from toolrosella.toolkit.findings import CodeReport

MAX_PROGRAMS = 120

_PARSES = re.compile(
    r"\.parse_(?:known_|intermixed_)?args\(|\bdocopt\(|\btyper\.(?:run|Typer)\(|\bclick\.(?:command|group)\b"
)
_READS_ARGV = re.compile(r"\bargv\[(?!0\])|= *(?:sys\.)?argv\b(?!\[)|\b(?:main|run|cli)\(\*?(?:sys\.)?argv\)")
_RUNS_TESTS = re.compile(r"\b(?:unittest\.main|doctest\.testmod|pytest\.main)\(")
_TOP_LEVEL_CALL = re.compile(r"^(?![\s#@]|def |class |import |from ).*(?:\w\(|argv)", re.M)
_NAMED_SCRIPT = re.compile(r"[\w./-]+\.py\b")
_NEVER_FINISHES = re.compile(r"(?i)(?:^|[/_-])(?:web|webapp|gui|server|serve|daemon|mcp)(?:\.py)?$")
_SCRIPT_FOLDERS = ("bin", "scripts", "cli")
_FOR_DEVELOPERS = re.compile(
    r"(?i)(?:^|[/_-])(?:dev|release|bump|lint|changelog|coverage|benchmarks?|setup)(?:[/_.-]|$)"
)


@dataclass(frozen=True)
class Start:
    """How one program is started."""

    name: str
    kind: Literal["file", "module", "entry"]
    target: str  # a file, a module, or "module:function"
    file: str  # where its code is, if that is known
    module: str = ""  # its name for `python -m`


def is_program(text: str) -> bool:
    """Whether running this file reads a command line."""
    code = re.sub(r"(?m)^\s*#.*", "", scan.split_strings(text)[0])
    if not (_PARSES.search(code) or _READS_ARGV.search(code.replace("len(sys.argv)", ""))) or _RUNS_TESTS.search(code):
        return False
    return bool(scan.main_block("\n" + code) or _TOP_LEVEL_CALL.search(code))


def has_parser(text: str) -> bool:
    return _PARSES.search(text) is not None


def find_programs(source: Path, report: CodeReport) -> list[Start]:
    """Entry points first. In a package, a script counts only if it is installed, or its README names it."""
    files = {module.name: module.file for module in report.modules}
    starts = [
        Start(name, "entry", target, files.get(target.partition(":")[0], ""))
        for name, target in report.entry_points.items()
    ]
    served = {start.file for start in starts}
    for name, file in files.items():
        package = name.removesuffix(".__main__")
        is_another_door = "." in package or bool(report.entry_points)
        if package != name and not is_another_door and not _RUNS_TESTS.search(about.read_text(source, file)):
            starts.append(Start(package, "module", package, file, package))
    modules = {file: name for name, file in files.items() if name != file}
    for file in _scripts(source, report):
        text = about.read_text(source, file)
        if file not in served and not file.endswith("__main__.py") and is_program(text):
            module = modules.get(file, "")
            as_module = "." in module and (not report.is_loose or re.search(r"(?m)^from \.", text))
            starts.append(Start(file, "module" if as_module else "file", module if as_module else file, file, module))
    return [start for start in starts if not _NEVER_FINISHES.search(start.name)][:MAX_PROGRAMS]


def _scripts(source: Path, report: CodeReport) -> list[str]:
    named = {posixpath.basename(name) for name in _NAMED_SCRIPT.findall(about.readme(source))}
    known = [module.file for module in report.modules] + [each.file for each in report.evidence]
    project = report.project
    folders = [posixpath.join(project, name) for name in _SCRIPT_FOLDERS] + [
        p.name + "/scripts" for p in source.glob("*.data")
    ]
    beside = [f"{folder}/{path.name}" for folder in folders for path in sorted((source / folder).glob("*"))]
    beside = [file for file in beside if file.endswith(".py") or _has_python_shebang(source, file)]
    files = [file for file in [*known, *(path.name for path in source.glob("*.py"))] if file.endswith(".py")] + beside
    files = [file for file in dict.fromkeys(files) if not roles.is_test(file) and not layout.is_build_file(file)]
    if not report.is_loose:
        packaging = "".join(
            about.read_text(source, posixpath.join(project, name)) for name in ("setup.py", "setup.cfg")
        )
        installed = [file for file in beside if _is_installed(file, packaging)]
        files = [file for file in files if file in installed or posixpath.basename(file) in named]
        files = [file for file in files if not _FOR_DEVELOPERS.search(file)]
    return sorted(files, key=lambda file: (posixpath.basename(file) not in named, file.count("/")))


def _is_installed(file: str, packaging: str) -> bool:
    folder, name = posixpath.split(file)
    listed = re.search(r"\bscripts\s*=", packaging) and (
        name in packaging or f"{posixpath.basename(folder)}/*" in packaging
    )
    return bool(listed) or folder.endswith(".data/scripts")


def _has_python_shebang(source: Path, file: str) -> bool:
    return (
        "." not in posixpath.basename(file) and re.match(r"#!.*python", about.read_text(source, file, 100)) is not None
    )
