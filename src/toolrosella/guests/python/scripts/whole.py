"""One run of a whole script or notebook, which leaves the interpreter as it found it."""

import ast
import functools
import os
import re
import sys
import threading
import tokenize
from typing import Any, Dict, List

from ...protocol.plans import SETTING, with_functions
from ...protocol.shell import Shell
from ..faults import Fault
from ..programs.names import names_in
from ..programs.outdated import ADVICE
from . import given, interpreter, pieces, python2, screens
from .project import Project
from .results import final_values, is_data

_IN_MAIN = "_toolrosella_in_main"
_ONCE_LEFT_OUT = re.compile(r'"\s*(%cd|%env|%set_env|%%writefile|%%bash|!(?!pip|ls|echo)\w)|"injected-parameters"')


class ScriptFailed(RuntimeError):
    """It ended with a status other than 0, reported an error, or made nothing."""


class ScriptRun:
    def __init__(self, project: Project, file: str, settings: Dict[str, Any]) -> None:
        self._project, self._file = project, file
        self._plan = project.plan(file)
        self._whole = self._plan["whole"]
        unknown = sorted(set(settings) - set(self._whole["settings"]))
        if unknown:
            known = ", ".join(self._whole["settings"]) or "none"
            raise TypeError("{} has no setting {}. Its settings: {}.".format(file, ", ".join(unknown), known))
        self._settings = dict(self._whole["instead"], **settings)
        self._cells = [with_functions(piece, self._settings) for piece in self._whole["cells"]]
        self._frames: List[Any] = []
        self._shown: Dict[str, Any] = {}
        # Release 0.1.0 went on past failures, and its receipts record what came of that.
        self._is_old = "edition" not in self._plan
        self._is_lenient = self._is_old and not project.copy.is_for_a_user

    def result(self) -> Dict[str, Any]:
        self._refuse_if_outdated()
        gallery = screens.ShownFigures(saves=self._project.copy.is_for_a_user)
        project, is_python2 = self._project, "python2" in self._plan
        copy, edits = (project.old_copy, {}) if is_python2 else (project.copy, self._edited_files())
        if copy.is_for_a_user:
            self._settings = {name: self._apart(value) for name, value in self._settings.items()}
        visit = copy.visit(self._plan["folder"], self._file, self._settings, edits)
        with visit as written, screens.overheard() as printed:
            values = python2.run_whole(project, self._file, self._settings) if is_python2 else self._run(gallery)
        if not self._is_lenient:
            self._judge(printed, bool(values or written or gallery.has_figures))
        return values or ({"printed": printed.text()} if printed.text().strip() else {})

    def _apart(self, value: Any) -> Any:
        """A user's file does not replace the authors' file of its name, which another setting may still mean."""
        if type(value) is not str or not names_in([value]) or not os.path.isfile(value):
            return value
        is_theirs_too = os.path.isfile(os.path.join(self._project.source, self._plan["folder"], value))
        return os.path.abspath(value) if is_theirs_too else value

    def _run(self, gallery: screens.ShownFigures) -> Dict[str, Any]:
        button = self._settings.get(self._whole.get("button"))
        page = screens.page(button, presses_all=self._is_lenient)
        with interpreter.as_main(self._project, self._file) as namespace, gallery.collecting(), page:
            namespace[SETTING] = functools.partial(given.setting, self._settings)
            namespace[_IN_MAIN] = lambda: self._frames.append(sys._getframe(1))
            threads = threading.enumerate()
            setattr(sys, given.LIVE, self._settings)
            try:
                self._run_cells(namespace, gallery)
            finally:
                delattr(sys, given.LIVE)
            inner = [frame.f_locals for frame in self._frames[-1:]]
            interpreter.finish(threads, namespace, *inner)
        return dict(final_values(self._whole["results"], namespace, *inner), **self._shown)

    def _run_cells(self, namespace: Dict[str, Any], gallery: screens.ShownFigures) -> None:
        shell = Shell(namespace if self._file.endswith(".ipynb") else {})
        screens.supply_notebook_names(self._file, namespace, None if self._is_old else shell)
        tolerated = self._project.failing_cells(self._file) if self._is_lenient else []
        for piece in self._cells:
            try:
                self._execute(piece, namespace, shell)
            except SystemExit as end:
                if end.code in (0, None):
                    return
                raise ScriptFailed("{} exited with: {}".format(self._file, end.code)) from None
            except Exception:
                if piece["cell"] not in tolerated:
                    raise
            gallery.set_aside()

    def _execute(self, piece: pieces.Piece, namespace: Dict[str, Any], shell: Shell) -> None:
        path, futures = namespace["__file__"], self._plan["futures"]
        tree, name = pieces.parsed(path, piece), pieces.file_name(path, piece)
        if piece["cell"]:
            is_quiet = piece["source"].rstrip().endswith(";")
            value = shell.run_cell(piece["cell"], tree, name, pieces.flags_of(futures), is_quiet)
            if piece.get("shows") and is_data(value):
                self._shown["cell_{}".format(piece["cell"])] = value
            return
        for node in tree.body:
            if isinstance(node, ast.FunctionDef) and node.name == self._whole["main"]:
                node.body.insert(1 if ast.get_docstring(node) else 0, _call_of(_IN_MAIN, node))
        exec(pieces.compiled(tree, name, futures), namespace)

    def _edited_files(self) -> Dict[str, bytes]:
        """The settings go into the files themselves, since a new process reads those again."""
        if not self._settings:
            return {}
        lookup = given.store(self._settings, self._project.copy.root + ".settings")
        scripts = [dict(piece, file=self._file) for piece in self._cells if not piece["cell"]]
        edited = {}
        for piece in scripts + self._whole["modules"]:
            with tokenize.open(os.path.join(self._project.source, piece["file"])) as original:
                edited[piece["file"]] = piece["source"].replace(SETTING, lookup).encode(original.encoding)
        return edited

    def _judge(self, printed: screens.PrintedOutput, made_something: bool) -> None:
        # A notebook prints errors to teach them, and shows its own failures by raising.
        complaint = "" if self._file.endswith(".ipynb") else printed.complaint()
        if complaint:
            raise ScriptFailed(
                "{} reported a failure: {} Mend its cause, and call again.".format(self._file, complaint)
            )
        if not made_something and not printed.text().strip():
            raise ScriptFailed("{} gave no value, file, figure or text. Check its settings.".format(self._file))

    def _refuse_if_outdated(self) -> None:
        if self._is_old and not self._is_lenient and self._file.endswith(".ipynb"):
            with open(os.path.join(self._project.source, self._file), encoding="utf-8") as notebook:
                if _ONCE_LEFT_OUT.search(notebook.read()):
                    raise Fault("Lines of {} would be left out. {}".format(self._file, ADVICE), "Outdated")


def _call_of(name: str, place: ast.AST) -> ast.stmt:
    call = ast.Expr(ast.Call(ast.Name(name, ast.Load()), [], []))
    return ast.fix_missing_locations(ast.copy_location(call, place))
