"""Which public tool, if any, a live object is. Nothing is imported to find out."""

import inspect
import sys
import types
from typing import Any, Dict, List, Optional, Sequence, Set, Tuple

from ..paths import is_test_module, own_path
from .data import is_data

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
        self.file = ""
        self.is_lifted = False
        self.paths = [target]
        self.name = target.rpartition(".")[2]
        self.holder = target.rpartition(".")[0].rpartition(".")[2]  # the name of its class or module

    def is_rest(self, name: str) -> bool:
        return [name, "var_positional"] in (self.parameters or [["args", "var_positional"]])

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
        self.reachable = self.packages | {each.partition(".")[0] for each in plan["prefixes"] if each.endswith(".")}
        self.by_identity: Dict[str, Callee] = {}  # best first
        self.by_name: Dict[str, List[Tuple[str, Callee]]] = {}
        self._by_place: Dict[Tuple[str, str], Callee] = {}
        self._source = plan["source"]
        self._methods: Dict[Tuple[type, str], Optional[Callee]] = {}
        self._functions: Dict[int, Tuple[Any, Optional[Callee]]] = {}
        self._constants: Dict[int, Tuple[Any, str]] = {}
        self._indexed: Dict[str, None] = {}
        for symbol in plan["symbols"]:
            self._add(symbol)

    def _add(self, symbol: Dict[str, Any]) -> None:
        callee = Callee(symbol["target"], symbol["kind"], symbol["identity"] or symbol["target"], symbol["parameters"])
        callee.file, callee.is_lifted = symbol["file"], symbol["lifted"]
        self.by_identity[callee.identity] = callee
        callee.paths += symbol["aliases"]
        for path in callee.paths:
            self.by_name.setdefault(path.rpartition(".")[2], []).append((path, callee))
        owner = symbol["owner"].rpartition(".")[2]
        self._by_place[symbol["file"], owner + "." + callee.name if owner else callee.name] = callee

    def names_of(self, identity: str) -> Tuple[Set[str], str]:
        """Those by which evidence may call a tool, and that of its class or module."""
        callee = self.by_identity[identity]
        return {path.rpartition(".")[2] for path in callee.paths}, callee.holder

    def function(self, function: Any, called: str) -> Optional[Callee]:
        """`called` is the name that the evidence used, which is all that a callable object may have."""
        if not isinstance(function, (type, types.FunctionType)):
            return self._function(function, called)
        if id(function) not in self._functions:
            self._functions[id(function)] = function, self._function(function, called)
        return self._functions[id(function)][1]

    def _function(self, function: Any, called: str) -> Optional[Callee]:
        known = self.by_identity.get(own_path(function) or "") or self._in_script(function, "")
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

    def through(self, cls: type, callee: Callee) -> Callee:
        """A class method does what the class that it is called on says."""
        path = self.path_of(cls)
        if not path or path + "." + callee.name == callee.target or callee.is_lifted:
            return callee
        return Callee(path + "." + callee.name, callee.kind, callee.identity, callee.parameters)

    def foreign_member(self, cls: type, name: str) -> Optional[Callee]:
        """A method that is no tool, but that a step can call."""
        paths = (self.public_path(base) for base in cls.__mro__ if callable(getattr(base, name, None)))
        path = next(filter(None, paths), None)
        return Callee(path + "." + name, "method", "", None) if path else None

    def owns(self, value: Any) -> bool:
        """Whether it is a module or class that steps can name, or an object of such a class."""
        kind = type(value)
        if issubclass(kind, types.ModuleType):
            return self.is_reachable(value.__name__)
        return not is_data(value) and self.is_reachable(str((value if issubclass(kind, type) else kind).__module__))

    def _defined_in(self, cls: type, name: str) -> Optional[Callee]:
        identity = "{}.{}.{}".format(cls.__module__, cls.__qualname__, name)
        return self.by_identity.get(identity) or self._in_script(cls, "." + name)

    def _inherited(self, cls: type, name: str) -> Optional[Callee]:
        """A private subclass's version of a public method is reached through that method."""
        found = (self._defined_in(base, name) for base in cls.__mro__ if name in vars(base))
        public = next(filter(None, found), None)
        return public if public is not None and public.kind == "method" else None

    def _in_script(self, value: Any, member: str) -> Optional[Callee]:
        """What a script defines has no import path, so it is known by its file and its name there."""
        module, name = getattr(value, "__module__", None), getattr(value, "__qualname__", None)
        file = getattr(sys.modules.get(module), "__file__", None) if type(module) is str else None
        if type(name) is not str or not file or not file.startswith(self._source + "/"):
            return None
        file = file[len(self._source) + 1 :]
        return self.by_identity.get("{}:{}{}".format(file, name, member)) or self._by_place.get((file, name + member))

    def path_of(self, value: Any) -> Optional[str]:
        """The public path of a module, class, function or constant."""
        if isinstance(value, types.ModuleType):
            return value.__name__ if self.is_reachable(value.__name__) and is_public(value.__name__) else None
        callee = self.function(value, "") if isinstance(value, (type, types.FunctionType)) else None
        return callee.target if callee else self.public_path(value) or self.constant_path(value)

    def public_path(self, value: Any) -> Optional[str]:
        """The shortest path of a class or function of the library or its dependencies."""
        module, name = getattr(value, "__module__", None), getattr(value, "__name__", None)
        if not isinstance(module, str) or not isinstance(name, str) or not self.is_reachable(module):
            return None
        parts = module.split(".")
        paths = (".".join(parts[:size] + [name]) for size in range(1, len(parts) + 1))
        return next((path for path in paths if is_public(path) and loaded(path) is value), None)

    def is_reachable(self, module: str) -> bool:
        return module.partition(".")[0] in self.reachable and not is_test_module(module)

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
            is_module = type(found) is types.ModuleType
            found = vars(found).get(part, _ABSENT) if is_module else getattr(found, part, _ABSENT)
        if found is not _ABSENT:
            return found
    return _ABSENT


def is_public(path: str) -> bool:
    return not path.startswith("_") and "._" not in path


def _is_same(found: Any, function: Any) -> bool:
    return found is function or (isinstance(found, types.MethodType) and found == function)


def _parameters_of(function: Any) -> List[Tuple[str, str]]:
    try:
        return [(name, _KINDS[each.kind]) for name, each in inspect.signature(function).parameters.items()]
    except (TypeError, ValueError):
        return []
