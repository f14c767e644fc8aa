"""Which files of a repository are scripts, and what can be had from each."""

import keyword
import posixpath
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import islice
from pathlib import Path, PurePosixPath

from toolrosella.adapters.python.programs import finding
from toolrosella.adapters.scripts import folders, twins, whole
from toolrosella.adapters.scripts.documents import Cell, Document, read_document
from toolrosella.adapters.scripts.lifting import MAX_LIFTED, STARTS_PROCESSES, WINDOW_TOOLKITS, LiftedNeeds, Lifter
from toolrosella.adapters.scripts.statements import Statement, statements_of
from toolrosella.guests.protocol.plans import ORIGINALS
from toolrosella.repository import about, notebooks, roles, scan
from toolrosella.repository.files import RepositoryFiles
from toolrosella.repository.prominence import weight_of
from toolrosella.toolkit.findings import CodeReport, FailureKind, Module, Problem
from toolrosella.toolkit.model import JsonObject

MAX_SCRIPTS = 200
MAX_SETTINGS_CHARACTERS = 50_000
MAX_TUTORIALS = 5  # of a package, that become tools
MAX_TUTORIALS_STUDIED = 20
SMALL_PACKAGE = 25  # modules; a larger packaged library is taken to be in order


@dataclass
class Script:
    document: Document
    statements: list[Statement]
    folder: str
    module: str = ""  # the name under which it is lifted, if it is
    needs: dict[str, LiftedNeeds] = field(default_factory=dict)
    definitions: dict[str, Statement] = field(default_factory=dict)
    state: list[str] = field(default_factory=list)
    whole: "whole.Whole | None" = None

    def plan(self) -> JsonObject:
        """For guests/python/scripts."""
        used = {at for needs in self.needs.values() for at in needs.statements}
        futures = [item.name for item in scan.imports(self.document.code) if item.module == "__future__"]
        return {
            "edition": 2,
            "file": self.document.file,
            "folder": self.folder,
            "futures": futures,
            "state": self.state,
            "statements": [_piece(each) if at in used else None for at, each in enumerate(self.statements)],
            "names": {name: vars(needs) for name, needs in self.needs.items()},
            "whole": self.whole.plan if self.whole else None,
        }


class Study:
    """Of an ordinary package, only the tutorials are read."""

    def __init__(self, source: Path, report: CodeReport) -> None:
        self.source, self.report = source, report
        self.is_loose = report.is_loose
        self.modules = report.modules if self.is_loose or len(report.modules) <= SMALL_PACKAGE else []
        self.problems: list[Problem] = []
        self.folders: dict[str, str] = {}
        self.beside: dict[str, str] = {}
        self.busy_on_import: list[str] = []
        self._imported = {name for module in report.modules for name in module.calls}
        self._places = folders.Folders(source, [module.file for module in self.modules])
        self._twins = twins.twins_among(about.source_files(source), report.packages) if self.is_loose else {}
        self._taken = self._names_in_use()
        self.scripts = [script for file, module in self._candidates() if (script := self._script(file, module))]
        self.is_untidy = bool(self.modules or self.scripts)
        self._find_folders()
        self.scripts += islice(self._tutorials(), 0 if self.is_loose else MAX_TUTORIALS)

    @cached_property
    def readme(self) -> str:
        return about.readme(self.source)

    @cached_property
    def _parallel(self) -> frozenset[str]:
        own = (each.name.partition(".")[0] for each in self.modules if STARTS_PROCESSES & self._tops(each.file))
        return STARTS_PROCESSES.union(own)

    def config(self) -> JsonObject:
        imports = {name for module in self.modules for name in module.imports}
        config = {
            "lifted": {script.module: script.document.file for script in self.scripts if script.module},
            "wholes": [script.document.file for script in self.scripts if script.whole],
            "folders": self.folders,
            "beside": self.beside,
            "busy_on_import": self.busy_on_import,
            "twins": self._twins,
            "homes": {name: posixpath.dirname(at) for name, at in self.report.packages.items() if self._twins},
            "streamlit": self.is_loose and "streamlit" in imports,
        }
        return {key: value for key, value in config.items() if value}

    def _names_in_use(self) -> set[str]:
        outside = {name for each in self.report.modules for name in each.imports}
        outside |= {name for each in self.report.evidence for name in each.imports}
        return {*sys.stdlib_module_names, *keyword.kwlist, *self.report.packages, *outside, "numpy", "pandas", "scipy"}

    def _candidates(self) -> list[tuple[str, Module | None]]:
        shown = {each.file for each in self.report.evidence if each.kind in ("script", "example", "notebook")}
        found: dict[str, Module | None] = {}
        for module in self.modules:
            has_windows = not {*WINDOW_TOOLKITS, "streamlit"}.isdisjoint(self._tops(module.file))
            if module.role == "script" or (self.is_loose and (module.file in shown or has_windows)):
                found[module.file] = module
        if self.is_loose:
            found |= dict.fromkeys(sorted(shown - found.keys()))
        files = [file for file in found if not file.endswith("__init__.py") and not roles.is_test(file)]
        if len(files) > MAX_SCRIPTS:
            message = f"Only the first {MAX_SCRIPTS} of {len(files)} scripts and notebooks were made into tools."
            self._report(message, "", hint="Choose a part with the hint `subfolder`.")
        return [(file, found[file]) for file in files[:MAX_SCRIPTS]]

    def _tutorials(self) -> Iterator[Script]:
        """Examples that read a data file. Each is run as a whole, on the user's file if one is given."""
        repository, known = RepositoryFiles(self.source), {script.document.file for script in self.scripts}
        shown = [
            each for each in self.report.evidence if each.kind in ("example", "notebook") and each.file not in known
        ]
        shown.sort(key=lambda each: -weight_of(each.kind, each.file))
        documents = filter(None, (self._reading_data(each.file, repository) for each in shown[:MAX_SCRIPTS]))
        for document in islice(documents, MAX_TUTORIALS_STUDIED):
            statements, folder = statements_of(document), self._places.assumed_by(document.file, document.code)
            script = Script(document, statements, posixpath.dirname(document.file) if folder is None else folder)
            is_program = not document.is_notebook and finding.is_program(document.code)
            if not is_program and not whole.obstacle(document, statements, Lifter(statements, self._parallel).called):
                is_file = partial(self._places.has_file, script.folder)
                script.whole = whole.whole_of(document, statements, script.folder, is_file, {}, is_python2=False)
                if any(each.is_file for each in script.whole.settings):
                    yield script

    def _reading_data(self, file: str, repository: RepositoryFiles) -> Document | None:
        with suppress(ValueError, RecursionError):  # the tracer reports what is wrong with it
            document = read_document(file, about.read_text(self.source, file, notebooks.MAX_BYTES))
            names = set(re.findall(r"([\w.+-]+\.\w+)[\"']", document.code))
            if any(name in repository.by_name and repository.is_data(name) for name in names):
                return document
        return None

    def _tops(self, file: str) -> set[str]:
        return {item.top for item in scan.imports(about.read_text(self.source, file))}

    def _script(self, file: str, module: Module | None) -> Script | None:
        try:
            document = read_document(file, about.read_text(self.source, file, notebooks.MAX_BYTES))
            return self._studied(document, module)
        except ValueError as error:
            self._report(f"Skipped {file}: {error}.", file, "syntax", "Mend that file, and convert again.")
        except RecursionError:
            self._report(f"Skipped {file}: it is nested too deeply.", file, "syntax")
        return None

    def _studied(self, document: Document, module: Module | None) -> Script:
        file, statements = document.file, statements_of(document)
        folder = self._places.assumed_by(file, document.code)
        script = Script(document, statements, posixpath.dirname(file) if folder is None else folder)
        lifter = Lifter(statements, self._parallel)
        needs = {name: lifter.needs(name) for name in list(lifter.definitions)[:MAX_LIFTED]}
        if needs and self._must_lift(module, statements, needs):
            for name in [name for name, each in needs.items() if not each.stands_alone]:
                self._report(f"{name} is not lifted from {file}: it reads what the rest of that file prepares.", file)
                del needs[name]
            script.module, script.needs, script.state = self._module_name(file, module), needs, sorted(lifter.state)
            script.definitions = {name: statements[lifter.definitions[name]] for name in needs}
            self._note_folder(script.module, file, document.code, folder)
        is_library = module and module.name in self._imported and not any(each.guarded for each in statements)
        is_program = not document.is_notebook and finding.is_program(document.code)
        if whole.does_something(statements) and not is_library and not is_program:
            if obstacle := whole.obstacle(document, statements, lifter.called):
                self._report(f"{file} is not run as a whole, because it {obstacle[1]}.", file, obstacle[0])
            else:
                is_file = partial(self._places.has_file, script.folder)
                is_python2 = (self.source.parent / ORIGINALS / file).exists()
                modules = {} if is_python2 else self._modules_beside(document)
                script.whole = whole.whole_of(document, statements, script.folder, is_file, modules, is_python2)
        return script

    def _modules_beside(self, document: Document) -> dict[str, Document]:
        """The short ones that it imports, which may hold its settings."""
        found = {}
        for name in dict.fromkeys(item.top for item in scan.imports(document.code)):
            file = posixpath.join(posixpath.dirname(document.file), f"{name}.py")
            text = about.read_text(self.source, file)
            if 0 < len(text) < MAX_SETTINGS_CHARACTERS and not re.search(r"(?m)^(def|class) ", text):
                found[name] = Document(file, (Cell(0, text),))
        return found

    def _must_lift(self, module: Module | None, statements: list[Statement], needs: dict[str, LiftedNeeds]) -> bool:
        """A module that imports cleanly is left as it is, unless its functions read what only its `__main__` sets."""
        if module is None or module.role == "script":
            return True
        if module.name in self._imported:
            return False
        unguarded = {name for each in statements if not each.guarded for name in each.sets | each.sets_later}
        lacks_globals = any(set(each.globals) - unguarded for each in needs.values())
        return lacks_globals or not {*WINDOW_TOOLKITS, "streamlit"}.isdisjoint(self._tops(module.file))

    def _module_name(self, file: str, module: Module | None) -> str:
        if module and module.name != file:
            return module.name
        stem = PurePosixPath(file).stem
        name = stem if stem.isidentifier() else re.sub(r"\W+", "_", stem).strip("_").lstrip("0123456789_").lower()
        kind = "notebook" if file.endswith(".ipynb") else "script"
        name = name if name.isidentifier() and name[0] != "_" else kind
        choices = (name, f"{name}_{kind}", *(f"{name}_{count}" for count in range(2, MAX_SCRIPTS + 2)))
        self._taken.add(name := next(each for each in choices if each not in self._taken))
        return name

    def _note_folder(self, name: str, file: str, code: str, folder: str | None) -> None:
        if self.is_loose and folders.writes_beside_itself(code):
            self.beside[name] = file
            folder = posixpath.dirname(file) if folder is None else folder
        if folder is not None:
            self.folders[name] = folder

    def _find_folders(self) -> None:
        """A module needs its own folder, or else that of a module that it uses."""
        lifted = {script.document.file: script.module for script in self.scripts if script.module}
        for module in self.modules:
            if module.name == module.file or (module.file not in lifted and module.role != "script"):
                code = about.read_text(self.source, module.file)
                self._note_folder(module.name, module.file, code, self._places.assumed_by(module.file, code))
                if module.name in self.folders and folders.is_busy_on_import(code):
                    self.busy_on_import.append(module.name)
        notebooks = [
            Module(
                name=each.module, file=each.document.file, calls=[i.module for i in scan.imports(each.document.code)]
            )
            for each in self.scripts
            if each.module and each.document.is_notebook
        ]
        for module in self.modules * 3 + notebooks:
            for used in filter(self.folders.__contains__, self._used_by(module)):
                for name in (module.name, lifted.get(module.file, module.name)):
                    self.folders.setdefault(name, self.folders[used])

    def _used_by(self, module: Module) -> Iterator[str]:
        """A module whose name belongs to another goes by its file."""
        for name in module.calls:
            top, *rest = name.split(".")
            place = twins.place_for(module.file, self._twins[top]) if top in self._twins else ""
            is_other = place and place != self._twins[top]["usual"]
            yield "/".join([place.removesuffix(".py"), *rest]) + ".py" if is_other else name

    def _report(self, message: str, file: str, kind: FailureKind = "other", hint: str = "") -> None:
        self.problems.append(
            Problem(stage="survey", message=message, kind=kind, where=file, hint=hint, language="python")
        )


_latest: list[Study] = []


def study_of(source: Path, report: CodeReport) -> Study:
    """The stages ask one after another, about one report."""
    found = next((each for each in _latest if each.source == source and each.report is report), None)
    _latest[:] = [found := found or Study(source, report)]
    return found


def _piece(statement: Statement) -> JsonObject:
    return {
        "cell": statement.cell.number,
        "line": statement.line,
        "source": statement.source,
        "sets": sorted(statement.sets),
        "once": statement.is_definition or statement.is_import,
    }
