"""Which of a repository's files are programs for its users, or may prove to be when they are started."""

import posixpath
import re
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from toolrosella.adapters.programs.lines.documents import read_document
from toolrosella.adapters.python.analysis import layout
from toolrosella.repository import about, roles, scan
from toolrosella.toolkit.findings import CodeReport

MAX_PROGRAMS = 120

_PARSES = re.compile(
    r"\.parse_(?:known_|intermixed_)?args\(|\bdocopt\(|\btyper\.(?:run|Typer)\(|\bclick\.(?:command|group)\b"
)
_READS_ARGV = re.compile(r"\bargv\[(?!0\])|= *(?:sys\.)?argv\b(?!\[)|\b(?:main|run|cli)\(\*?(?:sys\.)?argv\)")
_MAY_READ = re.compile(rf"{_PARSES.pattern}|\bargv\b(?!\[0\])|\b(?:Fire|fileinput\.input|plac\.call|argh\.\w+)\(")
_ASKS = re.compile(r"(?<![\w.])(?<!def )(?:raw_)?input\(")
_RUNS_TESTS = re.compile(r"\b(?:unittest\.main|doctest\.testmod|pytest\.main)\(")
_TOP_LEVEL_CALL = re.compile(r"^(?![\s#@]|def |class |import |from ).*(?:\w\(|argv)", re.M)
_NAMED_SCRIPT = re.compile(r"[\w./-]+\.py\b")
_NEVER_FINISHES = re.compile(r"(?i)(?:^|[/_-])(?:web|webapp|gui|server|serve|daemon|mcp)(?:\.py)?$")
_SCRIPT_FOLDERS = ("bin", "scripts", "cli")
_FOR_DEVELOPERS = re.compile(
    r"(?i)(?:^|[/_-])(?:dev|release|bump|lint|changelog|coverage|benchmarks?|setup|(?:un)?install(?:er)?)(?:[/_.-]|$)"
)


@dataclass(frozen=True)
class Start:
    """How one program is started."""

    name: str
    kind: Literal["file", "module", "entry"]
    target: str  # a file, a module, or "module:function"
    file: str  # where its code is, if that is known
    module: str = ""  # its name for `python -m`
    is_sure: bool = True  # otherwise it is a program only if, once started, it reads its command line


def is_program(text: str) -> bool:
    """Whether this file's own text shows that running it reads a command line."""
    code = _code(text)
    return bool(_PARSES.search(code) or _READS_ARGV.search(code.replace("len(sys.argv)", ""))) and _can_run(code)


def asks_questions(text: str) -> bool:
    code = _code(text)
    return _ASKS.search(code) is not None and _can_run(code)


def has_parser(text: str) -> bool:
    return _PARSES.search(text) is not None


def find_programs(source: Path, report: CodeReport) -> list[Start]:
    """Entry points first, and those that only running can tell last."""
    files = {module.name: module.file for module in report.modules}
    starts = [
        Start(name, "entry", target, files.get(target.partition(":")[0], ""))
        for name, target in report.entry_points.items()
    ]
    served = {start.file for start in starts if _is_what_its_file_runs(start, about.read_text(source, start.file))}
    for name, file in files.items():
        package = name.removesuffix(".__main__")
        is_another_door = "." in package or bool(report.entry_points)
        if package != name and not is_another_door and not _RUNS_TESTS.search(about.read_text(source, file)):
            is_folder = report.is_loose and _imports_beside_itself(source, file)
            starts.append(Start(package, "file" if is_folder else "module", package, file, package))
    scripts = _Scripts(source, report)
    found = (scripts.start_of(file) for file in scripts.files() if file not in served)
    starts += sorted(filter(None, found), key=lambda start: not start.is_sure)
    return [start for start in starts if not _NEVER_FINISHES.search(start.name)][:MAX_PROGRAMS]


def _imports_beside_itself(source: Path, file: str) -> bool:
    """Such a `__main__` is run as its folder. With `-m` it would miss that module, or get a namesake."""
    tops = {item.top for item in scan.imports(about.read_text(source, file))} - sys.stdlib_module_names
    return "" not in tops and any((source / file).with_name(f"{top}.py").is_file() for top in tops)


def _code(text: str) -> str:
    return re.sub(r"(?m)^\s*#.*", "", scan.split_strings(text)[0])


def _can_run(code: str) -> bool:
    return bool(scan.main_block("\n" + code) or _TOP_LEVEL_CALL.search(code)) and not _RUNS_TESTS.search(code)


def _is_what_its_file_runs(entry: Start, text: str) -> bool:
    main, function = scan.main_block("\n" + _code(text)), re.split(r"[:.]", entry.target)[-1]
    return not main or (not has_parser(main) and re.search(rf"\b{re.escape(function)}\(", main) is not None)


@dataclass(frozen=True)
class _Scripts:
    source: Path
    report: CodeReport

    def files(self) -> list[str]:
        """In a package, a script counts only if it is installed, or its README names it."""
        named = {posixpath.basename(name) for name in _NAMED_SCRIPT.findall(self._readme)}
        known = [module.file for module in self.report.modules] + [each.file for each in self.report.evidence]
        files = [file for file in [*known, *(path.name for path in self.source.glob("*.py"))] if file.endswith(".py")]
        files = list(dict.fromkeys([*files, *self._beside, *self._installed, *self._run_in_readme]))
        files = [file for file in files if not roles.is_test(file) and not layout.is_build_file(file)]
        if not self.report.is_loose:
            shown = {*self._installed, *self._run_in_readme}
            files = [file for file in files if file in shown or posixpath.basename(file) in named]
            files = [file for file in files if not _FOR_DEVELOPERS.search(file)]
        return sorted(files, key=lambda file: (posixpath.basename(file) not in named, file.count("/")))

    def start_of(self, file: str) -> Start | None:
        text = about.read_text(self.source, file)
        is_sure = is_program(text) or asks_questions(text)
        if not is_sure and not (_can_run(code := _code(text)) and self._may_read_arguments(file, code)):
            return None
        module = self._modules.get(file, "")
        if "." in module and (not self.report.is_loose or re.search(r"(?m)^from \.", text)):
            return Start(file, "module", module, file, module, is_sure)
        return Start(file, "file", file, file, module, is_sure)

    def _may_read_arguments(self, file: str, code: str) -> bool:
        if file in self._installed or self._run_in_readme.get(file) or _MAY_READ.search(code):
            return True
        paths = (path for each in scan.imports(code) for path in (each.module, each.path))
        return not self._readers.isdisjoint(paths)

    @cached_property
    def _readme(self) -> str:
        return about.readme(self.source)

    @cached_property
    def _modules(self) -> dict[str, str]:
        return {module.file: module.name for module in self.report.modules if module.name != module.file}

    @cached_property
    def _readers(self) -> set[str]:
        """The modules that may read the command line for a script that imports them, directly or not."""
        texts = ((name, about.read_text(self.source, file)) for file, name in self._modules.items())
        codes = ((name, _code(text)) for name, text in texts if _MAY_READ.search(text))
        found = {name for name, code in codes if _MAY_READ.search(code.replace(scan.main_block("\n" + code), ""))}
        while more := {each.name for each in self.report.modules if not found.isdisjoint(each.calls)} - found:
            found |= more
        return found

    @cached_property
    def _by_name(self) -> dict[str, str]:
        """The shallowest file of each name."""
        files = (file for file in about.source_files(self.source) if not roles.is_aside(file))
        return {posixpath.basename(file): file for file in reversed(list(files))}

    def _is_python(self, file: str) -> bool:
        is_bare = "." not in posixpath.basename(file)
        return file.endswith(".py") or (
            is_bare and bool(re.match(r"#!.*python", about.read_text(self.source, file, 100)))
        )

    @cached_property
    def _beside(self) -> list[str]:
        folders = [posixpath.join(self.report.project, name) for name in _SCRIPT_FOLDERS]
        folders += [path.name + "/scripts" for path in self.source.glob("*.data")]
        files = (f"{folder}/{path.name}" for folder in folders for path in sorted((self.source / folder).glob("*")))
        return list(filter(self._is_python, files))

    @cached_property
    def _installed(self) -> list[str]:
        """Those that building the project put among the environment's programs, or that its packaging lists."""
        project = self.report.project
        packaging = "".join(about.read_text(self.source, posixpath.join(project, n)) for n in ("setup.py", "setup.cfg"))
        names = {path.name for path in self.source.parent.glob("python/bin/*")} - set(self.report.entry_points)
        built = (self._by_name[name] for name in sorted(names) if name in self._by_name)
        listed = [file for file in self._beside if _is_listed(file, packaging)]
        return [*listed, *filter(self._is_python, built)]

    @cached_property
    def _run_in_readme(self) -> dict[str, bool]:
        """The files that its command lines start, and whether any gives them arguments."""
        by_module = {name: file for file, name in self._modules.items()}
        found: dict[str, bool] = {}
        for words in (command.words for command in read_document(self._readme)):
            is_launched = re.fullmatch(r"python[\d.]*", words[0]) is not None
            name, *rest = [word for word in words[is_launched:] if word not in ("-m", "-u")] or [""]
            file = by_module.get(name, "") if "-m" in words[:3] else self._by_name.get(posixpath.basename(name), "")
            file = name if name in self._modules else file
            if file and self._is_python(file):
                found[file] = found.get(file, False) or bool(rest)
        return found


def _is_listed(file: str, packaging: str) -> bool:
    folder, name = posixpath.split(file)
    listed = re.search(r"\bscripts\s*=", packaging) and (
        name in packaging or f"{posixpath.basename(folder)}/*" in packaging
    )
    return bool(listed) or folder.endswith(".data/scripts")
