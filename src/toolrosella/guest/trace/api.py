"""Which public tool, if any, a live object is. Nothing is imported to find out."""

import inspect
import os
import sys
import types
from typing import Any, Dict, List, Optional, Sequence, Tuple

from ..paths import own_path

_KINDS = {
    inspect.Parameter.POSITIONAL_ONLY: "positional",
    inspect.Parameter.POSITIONAL_OR_KEYWORD: "normal",
    inspect.Parameter.VAR_POSITIONAL: "var_positional",
    inspect.Parameter.KEYWORD_ONLY: "keyword",
    inspect.Parameter.VAR_KEYWORD: "var_keyword",
}
_ABSENT = object()


class Callee:
    """Something that a step can call. Those of the library's dependencies have no identity, and make no tools."""

    def __init__(self, target: str, kind: str, identity: str, parameters: Optional[Sequence[Sequence[str]]]) -> None:
        self.target, self.kind, self.identity, self.parameters = target, kind, identity, parameters
        self.name = target.rpartition(".")[2]

    def bind(self, function: Any, args: Sequence[Any], kwargs: Dict[str, Any]) -> Dict[str, Any]:
        """The arguments under their parameters' names, without `self`."""
        parameters = self.parameters or _parameters_of(function)
        names = [name for name, kind in parameters if kind in ("normal", "positional") and name != "self"]
        bound = dict(zip(names, args))
        if len(args) > len(names):
            rest = next((name for name, kind in parameters if kind == "var_positional"), "args")
            bound[rest] = list(args[len(names) :])
        return dict(bound, **kwargs)


class Api:
    def __init__(self, plan: Dict[str, Any]) -> None:
        self.packages = set(plan["config"].get("packages", ()))
        self.reachable = self.packages | {prefix.partition(".")[0] for prefix in plan["prefixes"]}
        self.by_identity: Dict[str, Callee] = {}
        self.by_name: Dict[str, List[Tuple[str, Callee]]] = {}
        self._by_place: Dict[Tuple[str, str], Callee] = {}
        self._source = plan["source"]
        self._methods: Dict[Tuple[type, str], Optional[Callee]] = {}
        self._constants: Dict[int, Tuple[Any, str]] = {}
        self._indexed: Dict[str, None] = {}
        for symbol in plan["symbols"]:
            self._add(symbol)

    def _add(self, symbol: Dict[str, Any]) -> None:
        callee = Callee(symbol["target"], symbol["kind"], symbol["identity"] or symbol["target"], symbol["parameters"])
        self.by_identity[callee.identity] = callee
        for path in [callee.target] + symbol["aliases"]:
            self.by_name.setdefault(path.rpartition(".")[2], []).append((path, callee))
        owner = symbol["owner"].rpartition(".")[2]
        self._by_place[symbol["file"], owner + "." + callee.name if owner else callee.name] = callee

    def function(self, function: Any, called: str) -> Optional[Callee]:
        """`called` is the name that the evidence used, which is all that a callable object may have."""
        if getattr(function, "__module__", None) == "__main__":
            return self._of_running_script(getattr(function, "__qualname__", ""))
        known = self.by_identity.get(own_path(function) or "")
        if known is not None and known.kind != "method":
            return known
        own = getattr(function, "__name__", called)
        for path, callee in self.by_name.get(called, []) + self.by_name.get(own if type(own) is str else "", []):
            if callee.kind != "method" and _is_same(loaded(path), function):
                return callee
        return None

    def member(self, cls: type, name: str) -> Optional[Callee]:
        """A method, class method or static method, as this class has it."""
        if (cls, name) not in self._methods:
            found = (self._defined_in(base, name) for base in cls.__mro__ if name in vars(base))
            self._methods[cls, name] = next(found, None) or self._inherited(cls, name)
        return self._methods[cls, name]

    def _defined_in(self, cls: type, name: str) -> Optional[Callee]:
        if cls.__module__ == "__main__":
            return self._of_running_script(cls.__qualname__ + "." + name)
        return self.by_identity.get("{}.{}.{}".format(cls.__module__, cls.__qualname__, name))

    def _inherited(self, cls: type, name: str) -> Optional[Callee]:
        """A private subclass's version of a public method is reached through that method."""
        found = (self._defined_in(base, name) for base in cls.__mro__ if name in vars(base))
        public = next(filter(None, found), None)
        return public if public is not None and public.kind == "method" else None

    def _of_running_script(self, qualified_name: str) -> Optional[Callee]:
        file = getattr(sys.modules["__main__"], "__file__", "")
        return self._by_place.get((os.path.relpath(file or ".", self._source), qualified_name))

    def public_path(self, value: Any) -> Optional[str]:
        """The shortest path of a class or function of the library or its numeric dependencies."""
        module, name = getattr(value, "__module__", None), getattr(value, "__name__", None)
        if not isinstance(module, str) or not isinstance(name, str) or not self.is_reachable(module):
            return None
        parts = module.split(".")
        paths = (".".join(parts[:size] + [name]) for size in range(1, len(parts) + 1))
        return next((path for path in paths if is_public(path) and loaded(path) is value), None)

    def is_reachable(self, module: str) -> bool:
        return module.partition(".")[0] in self.reachable

    def constant_path(self, value: Any) -> Optional[str]:
        """The path of an object that one of the library's modules holds, such as a unit or a table of settings."""
        fresh = [name for name in list(sys.modules) if name not in self._indexed]
        for name in sorted(fresh, key=len):
            self._indexed[name] = None
            if name.partition(".")[0] in self.packages and is_public(name) and not is_test_module(name):
                for key, member in list(getattr(sys.modules[name], "__dict__", {}).items()):
                    if is_public(key):
                        self._constants.setdefault(id(member), (member, name + "." + key))
        return self._constants.get(id(value), (None, None))[1]


def loaded(path: str) -> Any:
    """What a path names, if its module has been imported."""
    parts = path.split(".")
    for size in range(len(parts) - 1, 0, -1):
        found: Any = sys.modules.get(".".join(parts[:size]), _ABSENT)
        for part in parts[size:]:
            found = vars(found).get(part, _ABSENT) if type(found) is types.ModuleType else getattr(found, part, _ABSENT)
        if found is not _ABSENT:
            return found
    return _ABSENT


def is_public(path: str) -> bool:
    return not path.startswith("_") and "._" not in path


def is_test_module(name: str) -> bool:
    return any(part in ("test", "tests", "conftest") or part.startswith("test_") for part in name.split("."))


def _is_same(found: Any, function: Any) -> bool:
    return found is function or (isinstance(found, types.MethodType) and found == function)


def _parameters_of(function: Any) -> List[Tuple[str, str]]:
    try:
        return [(name, _KINDS[each.kind]) for name, each in inspect.signature(function).parameters.items()]
    except (TypeError, ValueError):
        return []
