"""From arguments by name to a Python call."""

import inspect
import re
from typing import Any, Dict, List, Optional, Sequence, Tuple

from ..faults import FAILED, Fault, attempt, choices

KINDS = ("positional", "normal", "var_positional", "keyword", "var_keyword")
Parameters = List[Tuple[str, str]]  # name and kind
_OPEN: Parameters = [("args", "var_positional"), ("kwargs", "var_keyword")]
_DOCUMENTED = re.compile(r"\s*(?:[\w.]+)\(([^()]*(?:\([^()]*\)[^()]*)*)\)")


class Signature:
    """`declared` are the manifest's parameters, which may come from documentation where code has no signature."""

    def __init__(
        self, function: Any, declared: Optional[Sequence[Sequence[str]]] = None, skip_first: bool = False
    ) -> None:
        self.live = _live(function, skip_first)
        own = [(name, KINDS[each.kind]) for name, each in self.live.items()]
        is_telling = any(not kind.startswith("var_") for _, kind in own)
        found = [(name, kind) for name, kind in declared or () if name != "self"]
        if not found and declared is None and not is_telling:
            found = _documented(function)
        self.parameters = found or own or ([] if declared is not None or _has_signature(function) else _OPEN)
        self._ordered = [(name, kind) for name, kind in self.parameters if kind in KINDS[:2]]
        self.names = {name for name, kind in self.parameters if kind != "var_keyword"}
        self.rest = next((name for name, kind in self.parameters if kind == "var_positional"), None)
        self.extra = next((name for name, kind in self.parameters if kind == "var_keyword"), None)
        # Whether compiled code shows a signature changes from one release to the next, so it always takes `args` too.
        self.is_compiled = not _is_python(function) or (bool(own) and not is_telling)
        if self.rest is None and "args" not in self.names and self.is_compiled:
            self.rest = "args"
            self.names.add("args")
        # A decorator may have its own name for the first argument, which a keyword of that name would then clash with.
        wrapper = getattr(function, "__code__", None) if hasattr(function, "__wrapped__") else None
        self._taken_by_wrapper = wrapper.co_varnames[: wrapper.co_argcount] if inspect.iscode(wrapper) else ()
        self._is_strict = is_telling and not any(kind == "var_keyword" for _, kind in own) and self.extra is None

    def annotated(self, name: str) -> List[str]:
        """Documentation says "path" for text and for pathlib alike; an annotation tells them apart."""
        text = str(self.live[name].annotation) if name in self.live else ""
        return ["path:pathlib"] if re.search(r"\bPath\b", text) and not re.search(r"\bstr\b", text) else []

    def is_required(self, name: str) -> bool:
        each = self.live.get(name)
        return each is not None and each.default is each.empty and not KINDS[each.kind].startswith("var_")

    def check(self, names: Sequence[str]) -> None:
        for name in names:
            if self._is_strict and name not in self.names and name not in self.live:
                others = choices(name, [each for each, _ in self.parameters]) or " It takes no arguments."
                raise Fault("There is no parameter {!r}.{}".format(name[:80], others))

    def _goes_by_position(self, name: str) -> bool:
        return name not in self.live or self.is_required(name) or name in self._taken_by_wrapper

    def arrange(self, arguments: Dict[str, Any]) -> Tuple[List[Any], Dict[str, Any]]:
        """Required arguments go by position, and so do those of compiled functions, which often take no keywords."""
        keywords = dict(arguments)
        rest = keywords.pop(self.rest, None) if self.rest else None
        rest = [] if rest is None else rest
        if rest and self.is_compiled and not any(name in keywords for name, _ in self._ordered[:1]):
            return list(rest), keywords
        needed = [
            place for place, (name, kind) in enumerate(self._ordered) if kind == "positional" and name in keywords
        ]
        last = len(self._ordered) if rest else needed[-1] + 1 if needed else 0
        positional = []
        for place, (name, _) in enumerate(self._ordered):
            if name in keywords and (place < last or self._goes_by_position(name)):
                positional.append(keywords.pop(name))
            elif place < last and name in self.live and not self.is_required(name):
                positional.append(self.live[name].default)
            elif place < last and positional and rest:
                raise Fault("{!r} is needed too, since it comes before {!r}.".format(name, self.rest))
            else:
                break
        return positional + list(rest), keywords


def applied(function: Any, positional: Sequence[Any], keywords: Dict[str, Any]) -> Any:
    """Some compiled types refuse even an empty `**`."""
    return function(*positional, **keywords) if keywords else function(*positional)


def _is_python(function: Any) -> bool:
    if isinstance(function, type):
        return any(inspect.isfunction(getattr(function, name)) for name in ("__init__", "__new__"))
    return inspect.isfunction(getattr(function, "__func__", function))


def _has_signature(function: Any) -> bool:
    return attempt(inspect.signature, function) is not FAILED


def _live(function: Any, skip_first: bool) -> Dict[str, inspect.Parameter]:
    """A metaclass or a catch-all `__new__` can hide a class's signature, so the most telling one is taken."""
    makers = [(function, skip_first)]
    if isinstance(function, type):
        makers += [(getattr(function, name), True) for name in ("__init__", "__new__")]
    found = []
    for maker, is_unbound in makers:
        signature = attempt(inspect.signature, maker)
        parameters = [] if signature is FAILED else list(signature.parameters.values())
        if is_unbound and parameters and parameters[0].kind < inspect.Parameter.VAR_POSITIONAL:
            # A compiled method's signature comes from its documentation, which may leave `self` out.
            is_documented = inspect.ismethoddescriptor(maker) and not hasattr(maker, "__code__")
            del parameters[: not is_documented or parameters[0].name in ("self", "cls", "arg0")]
        found.append({each.name: each for each in parameters})
        if any(not KINDS[each.kind].startswith("var_") for each in parameters):
            return found[-1]
    return found[0]


def _documented(function: Any) -> Parameters:
    """Compiled functions often open their documentation with a call, such as `add(x1, x2, /, out=None)`."""
    text = getattr(function, "__doc__", None)
    match = _DOCUMENTED.match(text) if isinstance(text, str) else None
    if match is None or not match.group().partition("(")[0].strip().endswith(str(getattr(function, "__name__", "?"))):
        return []
    parameters: Parameters = []
    kind = "normal"
    for part in re.sub(r"\([^()]*\)|[][]", "", match.group(1)).split(","):
        words = re.split("[=:]", part)[0].split()
        name = words[-1] if words else ""
        if name.startswith("*"):
            kind = "keyword"
            if name.lstrip("*").isidentifier():
                parameters.append((name.lstrip("*"), "var_keyword" if name.startswith("**") else "var_positional"))
        elif name.isidentifier() and name != "self":
            parameters.append((name, kind))
    return parameters
