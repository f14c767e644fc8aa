"""A script or notebook as a module, of which only the statements that a name needs are ever run."""

import io
import os
import sys
import types
from contextlib import ExitStack, contextmanager, redirect_stdout
from typing import Any, Dict, Iterable, Iterator, Set

from ...protocol.shell import Shell
from . import pieces, screens
from .project import Project
from .results import is_data

Values = Dict[str, Any]
_ABSENT = object()


class LiftedModule(types.ModuleType):
    """Its own members have names with underscores, since any other name may be the script's."""

    def __init__(self, name: str, project: Project) -> None:
        super().__init__(name)
        file = project.lifted[name]
        root = project.copy.root if name in project.beside and project.serving else project.source
        self.__file__ = os.path.join(root, file)
        self.__all__ = [each for each in project.plan(file)["names"] if not each.startswith("_")]
        self.__lifter__ = _Lifter(vars(self), project, project.plan(file))

    def __getattribute__(self, name: str) -> Any:
        # A name may be there already as part of another's needs, and still lack its own.
        if not name.startswith("__"):
            self.__lifter__.load(name)
        return super().__getattribute__(name)

    def __dir__(self) -> Iterable[str]:
        return list(self.__all__)

    def __call_lifted__(*everything: Any, **kwargs: Any) -> Any:
        """Takes itself, a function and that function's arguments, whose keywords may be any names at all."""
        module, function, *args = everything
        return module.__lifter__.call(function, args, kwargs)


class _Lifter:
    def __init__(self, namespace: Dict[str, Any], project: Project, plan: Dict[str, Any]) -> None:
        self._namespace, self._project, self._plan = namespace, project, plan
        self._defined: Set[int] = set()
        self._values: Dict[str, Dict[str, Any]] = {}  # a name -> its globals, as the script would have set them
        self._failures: Dict[str, Exception] = {}
        screens.supply_notebook_names(plan["file"], namespace, Shell({}) if "edition" in plan else None)

    def load(self, name: str) -> None:
        needs = self._plan["names"].get(name)
        if needs is None or name in self._values:
            return
        folder = os.path.dirname(self._namespace["__file__"])
        if folder not in sys.path and "." not in self._namespace["__name__"]:
            sys.path.append(folder)
        state = {each: self._namespace[each] for each in self._plan["state"] if each in self._namespace}
        with ExitStack() as stack:
            if self._namespace["__name__"] in self._project.folders:
                stack.enter_context(self._project.copy.entered(self._project.folders[self._namespace["__name__"]]))
            stack.enter_context(redirect_stdout(io.StringIO()))
            self._run_all(name, needs)
        self._namespace.update(state)
        self._values[name] = {each: self._namespace[each] for each in needs["globals"] if each in self._namespace}

    def _run_all(self, name: str, needs: Dict[str, Any]) -> None:
        """A statement that only sets a global may fail, since the caller can still give that global."""
        for index in needs["statements"]:
            piece = self._plan["statements"][index]
            try:
                self._run(index, piece)
            except Exception as error:
                if index in needs["essential"]:
                    raise
                self._failures.setdefault(name, error)
                for spoilt in set(piece["sets"]) & set(needs["globals"]):
                    self._namespace.pop(spoilt, None)

    def _run(self, index: int, piece: pieces.Piece) -> None:
        if index not in self._defined:
            path = self._namespace["__file__"]
            code = pieces.compiled(pieces.parsed(path, piece), pieces.file_name(path, piece), self._plan["futures"])
            exec(code, self._namespace)
            if piece["once"]:
                self._defined.add(index)

    def call(self, function: Any, args: Any, kwargs: Dict[str, Any]) -> Any:
        name = getattr(function, "__qualname__", "").partition(".")[0]
        self.load(name)
        needs = self._plan["names"].get(name, {"parameters": (), "globals": ()})
        given = {each: kwargs.pop(each) for each in needs["parameters"] if each in kwargs}
        usual = {each: value for each, value in self._values.get(name, {}).items() if each not in self._plan["state"]}
        with self._holding(usual, given, name, needs):
            result = function(*args, **kwargs)
        is_pending = isinstance(result, types.GeneratorType) and bool(needs["globals"])
        return self._resumed(result, usual, given, name, needs) if is_pending else result

    def _resumed(self, items: Iterator[Any], usual: Values, given: Values, name: str, needs: Values) -> Iterator[Any]:
        """A generator reads its globals long after it was called."""
        while True:
            with self._holding(usual, given, name, needs):
                item = next(items, _ABSENT)
            if item is _ABSENT:
                return
            given = {each: value for each, value in given.items() if each not in self._plan["state"]}
            yield item

    @contextmanager
    def _holding(self, usual: Values, given: Values, name: str, needs: Values) -> Iterator[None]:
        self._namespace.update(usual)
        earlier = {each: self._namespace.get(each, _ABSENT) for each in given if each not in self._plan["state"]}
        self._namespace.update(given)
        try:
            yield
        except NameError as error:
            raise self._explained(error, name, needs) from None
        finally:
            for each, value in earlier.items():
                self._namespace.pop(each, None)
                self._namespace.update({} if value is _ABSENT else {each: value})

    def _explained(self, error: NameError, name: str, needs: Dict[str, Any]) -> NameError:
        missing = next((each for each in needs["parameters"] if repr(each) in str(error)), None)
        failure = self._failures.get(name)
        cause = " Setting it as the script does failed: {}: {}.".format(type(failure).__name__, failure)
        advice = " Give `{}` as an argument.".format(missing) if missing else ""
        return NameError("{}.{}{}".format(error, cause if failure else "", advice)).with_traceback(error.__traceback__)


def run_time_globals(plan: Dict[str, Any], function: Any) -> Dict[str, Any]:
    """Those that hold data, but not the ones that still have their default."""
    needs = plan["names"].get(getattr(function, "__qualname__", ""), {})
    namespace = getattr(function, "__globals__", vars(sys.modules["__main__"]))
    values = {name: namespace[name] for name in needs.get("parameters", ()) if is_data(namespace.get(name, _ABSENT))}
    defaults = needs.get("defaults", {})
    return {name: value for name, value in values.items() if not _is_same(value, defaults.get(name, _ABSENT))}


def _is_same(value: Any, default: Any) -> bool:
    return type(value) is type(default) and repr(value) == repr(default)
