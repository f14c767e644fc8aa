"""The `call` and `describe` requests."""

import dis
import inspect
from typing import Any, Dict, List, Optional

from ...protocol.values import Json, is_reference
from .. import paths, reach
from ..faults import Fault, attempt, choices
from ..programs.old_code import OldCode
from ..values import Decoder
from .arguments import Arguments
from .reply_parts import ReplyParts
from .signatures import Signature, applied

MAX_CACHED = 4096


class Target:
    def __init__(self, path: str, kind: str, binding: Dict[str, Any], trail: List[Any]) -> None:
        self.path, self.kind, self.binding = path, kind, binding
        self.name = path.rpartition(".")[2]
        self.thing = trail[-1]
        self.owner: Any = trail[-2] if len(trail) > 1 else None
        self.takes = binding.get("takes") or {}
        self.needs_self = kind == "method" and not paths.works_on_the_class(self.owner, self.name)
        skip_first = self.needs_self or (kind == "method" and paths.shows_self(self.thing))
        self.signature = Signature(self.thing, binding.get("parameters"), skip_first=skip_first)
        self._overrides: Dict[type, Signature] = {}

    def signature_on(self, instance: Any, method: Any, names: List[str]) -> Signature:
        """A subclass's method may order or name its parameters otherwise."""
        if getattr(method, "__func__", self.thing) is self.thing or self.kind != "method":
            return self.signature
        if self.thing is _made_on_demand:  # each object may have another
            return Signature(method)
        if type(instance) not in self._overrides:
            self._overrides[type(instance)] = Signature(method)
        own = self._overrides[type(instance)]
        is_better = own.live and all(name in own.live or name not in self.signature.names for name in names)
        return own if is_better else self.signature


class CallHandler:
    """`loose` is the package of that name, in toolkits made from scripts."""

    def __init__(self, decoder: Decoder, loose: Any = None, old: Optional[OldCode] = None) -> None:
        self._decoder, self._loose, self._old = decoder, loose, old
        self._targets: Dict[str, Target] = {}
        if loose:
            decoder.reach.as_served = loose.as_served
        if old:
            decoder.reach.vet = self._refuse_old_modules

    def describe(self, path: str) -> Dict[str, Any]:
        target = self._found(path, "", {})
        signature = target.signature
        listed = signature.parameters if callable(target.thing) else []
        parameters = [
            {"name": name, "kind": kind, "required": signature.is_required(name) and not signature.is_compiled}
            for name, kind in listed
        ]
        if target.kind == "method":
            parameters.insert(0, {"name": "self", "kind": "normal", "required": target.needs_self})
        documentation = (inspect.getdoc(target.thing) or "")[:20_000]
        return {
            "identity": path if target.thing is _made_on_demand else paths.identity(path),
            "kind": target.kind,
            "parameters": parameters,
            "documentation": documentation,
        }

    def call(self, request: Dict[str, Any], outcome: ReplyParts) -> Any:
        target, given = self.target(request), dict(request.get("args") or {})
        if not target.needs_self and not ("self" in given and isinstance(target.owner, type)):
            # Looked up anew, since a setting may have replaced it.
            function = target.thing if target.kind == "script" else getattr(target.owner, target.name, target.thing)
            function = target.thing if inspect.ismodule(function) else function
            if not callable(function):
                function = self._decoder.reach.as_served(target.path, function)
            return self._invoke(function, target.signature, target.takes, given, {}, outcome)
        if "self" not in given:
            raise Fault("{} is a method. Give `self`: a handle, or the constructor's arguments.".format(target.path))
        instance = self._instance(target, given.pop("self"), outcome)
        if target.binding.get("own_class") and getattr(type(instance), target.name, None) is not target.thing:
            cause = "self is a {}, whose {!r} is not served. Pass a {}."
            raise Fault(cause.format(type(instance).__name__, target.name, target.owner.__name__), "NotAllowed")
        method = _method(instance, target)
        signature = target.signature_on(instance, method, list(given))
        return self._invoke(method, signature, target.takes, given, {"self": instance}, outcome)

    def target(self, request: Dict[str, Any]) -> Target:
        path, binding = request["target"], request.get("binding") or {}
        known = self._targets.get(path)
        if known is None or known.binding != binding:
            if len(self._targets) >= MAX_CACHED:
                self._targets.clear()
            known = self._targets[path] = self._found(path, request.get("kind") or "", binding)
        return known

    def _found(self, path: str, kind: str, binding: Dict[str, Any]) -> Target:
        if kind == "script":
            self._refuse_old(path, is_whole=True)
            return Target(path, kind, binding, [self._loose.script(path)])
        try:
            trail = self._decoder.reach.target(path, binding)
        except Fault as fault:
            owner = (
                attempt(self._decoder.reach.declared, path.rpartition(".")[0]) if fault.kind == "UnknownPath" else None
            )
            if not (
                isinstance(owner, type) and (_delegates(owner) or _is_given_to_objects(owner, path.rpartition(".")[2]))
            ):
                raise
            return Target(path, "method", binding, [owner, _made_on_demand])
        return Target(path, kind or paths.kind_of(path), binding, trail)

    def _refuse_old_modules(self, trail: List[Any]) -> None:
        file = str(getattr([each for each in trail if inspect.ismodule(each)][-1], "__file__", None))
        if self._old and file.startswith(self._old.source + "/"):
            self._refuse_old(file[len(self._old.source) + 1 :], is_whole=False)
        elif self._loose and self._loose.file_in_the_copy(file):
            self._refuse_old(self._loose.file_in_the_copy(file), is_whole=False)

    def _refuse_old(self, file: str, is_whole: bool) -> None:
        if self._old and self._old.fault(file, is_whole):
            raise Fault(self._old.fault(file, is_whole), "Outdated")

    def _instance(self, target: Target, given: Json, outcome: ReplyParts) -> Any:
        if is_reference(given):
            instance = self._decoder.whole(given)
            if isinstance(given, str) or given["$kind"] == "part":
                return instance
            if not hasattr(instance, target.name):
                instance = self._wrapped(target.owner)(instance)
        else:
            binding = target.binding.get("constructor") or {}
            signature = Signature(target.owner, binding.get("parameters"))
            if not isinstance(given, dict):
                first = signature.parameters[0][0] if signature.parameters else "args"
                given = {first: [given] if first == signature.rest else given}
            try:
                instance = self._invoke(
                    target.owner, signature, binding.get("takes") or {}, given, {}, outcome.unwatched()
                )
            except Fault as fault:
                raise Fault(
                    "self, as the arguments of {}: {}".format(target.owner.__name__, fault), fault.kind
                ) from None
        outcome.built = instance
        return instance

    def _wrapped(self, function: Any) -> Any:
        return self._loose.wrap(function) if self._loose else function

    def _invoke(
        self,
        function: Any,
        signature: Signature,
        takes: Dict[str, List[str]],
        given: Dict[str, Json],
        bound: Dict[str, Any],
        outcome: ReplyParts,
    ) -> Any:
        if not callable(function):
            if given:
                raise Fault("This is a value and not a function, so it takes no arguments.")
            return outcome.run(lambda: function, bound)
        arguments, call = Arguments(given, takes, signature, self._decoder), self._wrapped(function)
        values = arguments.values()
        positional, keywords = signature.arrange(values)
        try:
            result = outcome.run(lambda: applied(call, positional, keywords), dict(bound, **values), function)
        except Exception as error:
            outcome.advice += arguments.advice(error)
            raise
        outcome.warnings += arguments.notes
        if result is None:
            outcome.note_changes(values, arguments.read, self._decoder)
        return result


def _made_on_demand(self: Any, *args: Any, **kwargs: Any) -> None:
    """The class has no such method, but its objects answer to more names than it lists. It is looked up on `self`."""


def _is_given_to_objects(cls: type, name: str) -> bool:
    """Such as an accessor, which the constructor stores on each object."""
    functions = (each for base in cls.__mro__ for each in vars(base).values() if inspect.isfunction(each))
    codes = (getattr(inspect.unwrap(function), "__code__", None) for function in functions)
    steps = (step for code in codes if code and name in code.co_names for step in dis.get_instructions(code))
    is_declared = any(name in getattr(base, "__annotations__", ()) for base in cls.__mro__)
    return is_declared or any(step.opname == "STORE_ATTR" and step.argval == name for step in steps)


def _delegates(cls: type) -> bool:
    return hasattr(cls, "__getattr__") or inspect.isfunction(cls.__getattribute__)


def _method(instance: Any, target: Target) -> Any:
    if target.name == "__call__" and callable(instance):
        return reach.check_callable(reach.allowed(instance))
    try:
        if target.thing is _made_on_demand:
            return reach.check_callable(reach.attribute(instance, target.name))
        return getattr(instance, target.name) if target.name.startswith("_") else reach.attribute(instance, target.name)
    except AttributeError:
        if hasattr(type(instance), target.name):
            raise
    message = "self is a {}, which has no {!r}. Pass a handle of a {}.{}"
    others = choices(target.name, reach.public_names(instance), 0)
    raise Fault(message.format(type(instance).__name__, target.name, target.owner.__name__, others))
