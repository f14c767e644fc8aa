"""One run of a whole script or notebook, which leaves the interpreter as it found it."""

import ast
import copy
import os
import sys
import types
import warnings
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any, Container, Dict, Iterator, List, Tuple

from . import pieces, screens
from .project import Project
from .results import final_values, is_data

SETTING = "_toolrosella_setting"  # the host has wrapped each setting's value in a call of this
_IN_MAIN = "_toolrosella_in_main"


class ScriptFailed(RuntimeError):
    """It ended with a status other than 0."""


class Run:
    """A notebook goes on past the cells in `tolerated`. A failure anywhere else is the run's."""

    def __init__(self, project: Project, file: str, settings: Dict[str, Any], tolerated: Container[int]) -> None:
        self._project, self._file, self._tolerated = project, file, tolerated
        self._plan = project.plan(file)
        self._whole = self._plan["whole"]
        unknown = sorted(set(settings) - set(self._whole["settings"]))
        if unknown:
            known = ", ".join(self._whole["settings"]) or "none"
            raise TypeError("{} has no setting {}. Its settings: {}.".format(file, ", ".join(unknown), known))
        self._settings = dict(self._whole["instead"], **settings)
        self._frames: List[Any] = []
        self._shown: Dict[str, Any] = {}
        self.failures: List[Tuple[int, Exception]] = []

    def result(self) -> Dict[str, Any]:
        gallery = screens.Gallery()
        visit = self._project.copy.visit(self._plan["folder"], self._file, self._settings.values())
        with visit, self._as_main() as namespace, gallery.collecting(), screens.overheard() as printed:
            try:
                for piece in self._whole["modules"]:
                    self._import_with_settings(piece)
                for piece in self._whole["cells"]:
                    self._attempt(piece, namespace)
                    gallery.set_aside()
            except SystemExit as end:
                if end.code not in (0, None):
                    raise ScriptFailed("{} exited with: {}".format(self._file, end.code)) from None
        if self.failures:
            cells = ", ".join(str(cell) for cell, _ in self.failures)
            message = "These cells failed, as they do with the authors' settings: {}. The first said: {!r}"
            warnings.warn(message.format(cells, self.failures[0][1]), stacklevel=1)
        inner = [frame.f_locals for frame in self._frames[-1:]]
        values = dict(final_values(self._whole["results"], namespace, *inner), **self._shown)
        return values or ({"printed": printed.text()} if printed.text().strip() else {})

    def _import_with_settings(self, piece: pieces.Piece) -> None:
        module = sys.modules[piece["name"]] = types.ModuleType(piece["name"])
        vars(module).update({"__file__": os.path.join(self._project.copy.root, piece["file"]), SETTING: self._setting})
        exec(compile(piece["source"], str(module.__file__), "exec", dont_inherit=True), vars(module))

    def _attempt(self, piece: pieces.Piece, namespace: Dict[str, Any]) -> None:
        try:
            self._execute(piece, namespace)
        except Exception as error:
            if not piece["cell"] or piece["cell"] not in self._tolerated:
                raise
            self.failures.append((piece["cell"], error))

    def _execute(self, piece: pieces.Piece, namespace: Dict[str, Any]) -> None:
        path = namespace["__file__"]
        tree, name = pieces.parsed(path, piece), pieces.file_name(path, piece)
        for node in tree.body:
            if isinstance(node, ast.FunctionDef) and node.name == self._whole["main"]:
                node.body.insert(1 if ast.get_docstring(node) else 0, _call_of(_IN_MAIN, node))
        last: Any = tree.body.pop() if piece.get("shows") else None
        exec(pieces.compiled(tree, name, self._plan["futures"]), namespace)
        if last is not None:
            value = eval(pieces.compiled(ast.Expression(last.value), name, self._plan["futures"], "eval"), namespace)
            if is_data(value):
                self._shown["cell_{}".format(piece["cell"])] = value

    def _setting(self, name: str, usual: Any) -> Any:
        if name not in self._settings:
            return usual
        value = self._settings[name]
        if type(usual) is float and type(value) is int:
            return float(value)
        if type(usual) is tuple and type(value) is list:
            return tuple(value)
        if isinstance(usual, PurePath) and type(value) is str:
            return type(usual)(value)
        return copy.copy(value) if type(value) in (list, dict) else value

    @contextmanager
    def _as_main(self) -> Iterator[Dict[str, Any]]:
        """The repository's modules are imported afresh, from the private copy."""
        project, root = self._project, self._project.copy.root
        module = types.ModuleType("__main__")
        module.__file__ = os.path.join(root, self._file)
        namespace = vars(module)
        namespace.update({SETTING: self._setting, _IN_MAIN: lambda: self._frames.append(sys._getframe(1))})
        screens.supply_notebook_names(self._file)
        screens.forget_session()
        own = _take_modules(project.source, root)
        earlier = sys.modules["__main__"], sys.argv, list(sys.path), dict(os.environ)
        sys.modules["__main__"], sys.argv, project.lifting = module, [module.__file__], False
        moved = [root + e[len(project.source) :] if e.startswith(project.source) else e for e in sys.path]
        sys.path[:] = [os.path.dirname(module.__file__), *moved, root]
        try:
            yield namespace
        finally:
            _take_modules(project.source, root)
            sys.modules.update(own)
            sys.modules["__main__"], sys.argv, sys.path[:], project.lifting = (*earlier[:3], True)
            os.environ.clear()
            os.environ.update(earlier[3])
            _reset_style()


def _call_of(name: str, place: ast.AST) -> ast.stmt:
    call = ast.Expr(ast.Call(ast.Name(name, ast.Load()), [], []))
    return ast.fix_missing_locations(ast.copy_location(call, place))


def _take_modules(*roots: str) -> Dict[str, Any]:
    """Remove from `sys.modules` those that lie in these folders."""
    folders = tuple(root + "/" for root in roots)
    names = [name for name, module in list(sys.modules.items()) if _place_of(module).startswith(folders)]
    return {name: sys.modules.pop(name) for name in names if name != "__main__"}


def _place_of(module: Any) -> str:
    if not issubclass(type(module), types.ModuleType):
        return ""
    members = object.__getattribute__(module, "__dict__")  # any other way would wake a lazy module
    paths = getattr(members.get("__path__"), "_path", None)  # of a package without `__init__.py`
    place = members.get("__file__") or (paths[0] if isinstance(paths, list) and paths else "")
    return place if isinstance(place, str) else ""


def _reset_style() -> None:
    """Figures keep the style that they were made with; the next script starts from the usual one."""
    if "matplotlib.pyplot" in sys.modules:
        matplotlib: Any = sys.modules["matplotlib"]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            usual = matplotlib.rcParamsOrig
            # Even reading "backend" makes some versions choose one again, which closes every figure.
            matplotlib.rcParams.update({key: usual[key] for key in usual if key != "backend"})
