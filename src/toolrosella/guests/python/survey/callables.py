"""The signature and documentation of one callable, and what its code shows."""

import dis
import enum
import inspect
import linecache
import math
import re
import types
from contextlib import suppress
from typing import Any, Dict, List

Record = Dict[str, Any]

_KINDS = ("positional", "normal", "var_positional", "keyword", "var_keyword")
_COMPILED_METHOD = type(str.join)
_MAX_DOC = 20000
_NETWORK = frozenset(("urlopen", "urlretrieve", "requests", "httpx", "ftplib", "FTP", "download_file", "_request"))
_PROCESSES = frozenset(("subprocess", "Popen", "popen", "check_output", "check_call"))
_COMPUTES = re.compile(r"BINARY_(?!SUBSCR)|INPLACE_|FOR_ITER|UNARY_NEG|JUMP_BACKWARD|MAKE_FUNCTION|YIELD")
_CALLS = re.compile(r"CALL($|_FUNCTION|_METHOD|_KW)")
_COPIES = frozenset(
    [
        "len",
        "list",
        "tuple",
        "dict",
        "set",
        "iter",
        "bool",
        "copy",
        "deepcopy",
        "get",
        "keys",
        "values",
        "items",
        "NotImplementedError",
    ]
)


def describe(function: Any, skip_first: bool = False) -> Record:
    inner = _unwrapped(function)
    code = getattr(inner, "__code__", None)
    record: Record = {"is": "thing", "doc": _doc(function), "module": str(getattr(inner, "__module__", ""))}
    record.update(_signature(function, getattr(inner, "__globals__", {}), skip_first))
    record["compiled"] = inspect.isbuiltin(inner) or (inspect.ismethoddescriptor(inner) and code is None)
    if isinstance(code, types.CodeType):
        names = set(code.co_names)
        record.update(line=code.co_firstlineno, network=bool(names & _NETWORK), processes=bool(names & _PROCESSES))
        record["trivial"] = isinstance(inner, types.FunctionType) and _is_trivial(code, skip_first)
        record["comments"] = "" if record["doc"] else _comments(code.co_filename, code.co_firstlineno)
    return record


def describe_class(cls: type, ours: List[type]) -> Record:
    """`ours` are the classes of its MRO that belong to the library."""
    # A metaclass or a catch-all `__new__` can hide the real signature, so the most telling one is taken.
    makers = [(cls, False), (cls.__init__, True), (cls.__new__, True)]  # type: ignore[misc]
    namespace = getattr(_unwrapped(makers[1][0]), "__globals__", {})
    signatures = [_signature(maker, namespace, skip_first) for maker, skip_first in makers]
    named = (s for s in signatures if any(not p["kind"].startswith("var_") for p in s.get("parameters", ())))
    record: Record = {"is": "thing", "module": cls.__module__, "doc": _clean(vars(cls).get("__doc__"))}
    record.update(next(named, signatures[0]), returns="")
    record["compiled"] = not any(hasattr(_unwrapped(each), "__code__") for each, _ in makers[1:])
    maker = next((base for base in ours if "__init__" in vars(base) or "__new__" in vars(base)), cls)
    more = [getattr(vars(maker).get(name), "__doc__", None) for name in ("__init__", "__new__")]
    more += [vars(base).get("__doc__") for base in ours[1:3]]
    record["more_docs"] = [_clean(doc) for doc in more if isinstance(doc, str) and "See help(type" not in doc]
    code = getattr(vars(cls).get("__init__"), "__code__", None)
    if code:
        record.update(line=code.co_firstlineno, comments=_comments(code.co_filename, code.co_firstlineno))
    return record


def _unwrapped(function: Any) -> Any:
    function = getattr(function, "__func__", function)
    with suppress(ValueError):
        function = inspect.unwrap(function)
    return function


def _doc(function: Any) -> str:
    doc = inspect.getdoc(function)
    is_of_its_type = not inspect.isroutine(function) and doc == inspect.getdoc(type(function))
    return "" if is_of_its_type and type(function).__module__ == "functools" else _clean(doc)


def _clean(doc: Any) -> str:
    return inspect.cleandoc(doc)[:_MAX_DOC] if isinstance(doc, str) else ""


def _signature(function: Any, namespace: Dict[str, Any], skip_first: bool) -> Record:
    try:
        signature = inspect.signature(function)
    except (ValueError, TypeError, NameError, AttributeError):
        return {}
    parameters = list(signature.parameters.values())
    if isinstance(function, _COMPILED_METHOD) and parameters:  # its written signature may leave the object out
        skip_first = skip_first and parameters[0].name in ("self", "cls", "arg0")
    if skip_first and parameters and parameters[0].kind < inspect.Parameter.VAR_POSITIONAL:
        del parameters[0]
    return {
        "parameters": [_parameter(parameter, namespace) for parameter in parameters],
        "returns": _annotation(signature.return_annotation, namespace),
    }


def _parameter(parameter: inspect.Parameter, namespace: Dict[str, Any]) -> Record:
    kind, default = _KINDS[parameter.kind], parameter.default
    record = {"name": parameter.name, "kind": kind, "annotation": _annotation(parameter.annotation, namespace)}
    if default is parameter.empty:
        return dict(record, required=not kind.startswith("var_"))
    if isinstance(default, enum.Enum):
        record["annotation"] = record["annotation"] or _annotation(type(default), namespace)
        return dict(record, default=repr(default.name))
    return dict(record, default=_default(default))


def _default(value: Any) -> str:
    if isinstance(value, float) and math.isfinite(value):
        return repr(float(value))  # NumPy's would name their type
    text = getattr(value, "__name__", "...") if callable(value) else "..."
    with suppress(Exception):
        shown = repr(value)
        if len(shown) <= 80 and (isinstance(value, str) or not re.search(r"0x[0-9a-f]{6}|^<|\n", shown)):
            text = shown
    return str(text)


def _annotation(annotation: Any, namespace: Dict[str, Any]) -> str:
    if annotation is inspect.Parameter.empty:
        return ""
    if isinstance(annotation, str):
        with suppress(Exception):  # the names of annotations are often imported for type checkers only
            annotation = eval(annotation, dict(namespace))
    annotation = (
        getattr(annotation, "__value__", annotation) if type(annotation).__name__ == "TypeAliasType" else annotation
    )
    if any(base.__name__ in ("UnitBase", "Unit") for base in type(annotation).__mro__):
        return "Quantity[{}]".format(annotation)
    if isinstance(annotation, type) and not getattr(annotation, "__args__", None):
        module = "" if annotation.__module__ == "builtins" else annotation.__module__ + "."
        return module + annotation.__qualname__
    return str(annotation).replace("typing.", "")[:1000]


def _is_trivial(code: types.CodeType, is_method: bool) -> bool:
    """Whether it only hands over or stores what it has: no arithmetic, no loop, and no call but one that copies."""
    if len(code.co_code) > 200:
        return False
    steps = [step for step in dis.get_instructions(code) if step.argrepr != "[]"]
    if any(_COMPUTES.match(step.opname) for step in steps):
        return False
    calls = sum(bool(_CALLS.match(step.opname)) for step in steps)
    if not is_method and code.co_argcount and (calls or code.co_names or len(steps) > 4):
        return False  # a function that looks its argument up in a table, or compares it, answers a question
    return calls == 0 or (calls == 1 and bool(_COPIES.intersection(code.co_names)))


def _comments(file: str, line: int) -> str:
    """The comments just above a function, else those that open its body."""
    lines = [text.strip() for text in linecache.getlines(file)[max(0, line - 13) : line + 20]]
    start = min(line - 1, 12)
    header_end = next((at for at in range(start, len(lines)) if lines[at].split("#")[0].rstrip().endswith(":")), start)
    above = _leading_comments(lines[:start][::-1])
    return "\n".join(above[::-1] or _leading_comments(lines[header_end + 1 :]))


def _leading_comments(lines: List[str]) -> List[str]:
    found = []
    for text in lines[1:] if lines[:1] == [""] else lines:
        if not text.startswith("#"):
            break
        found.append(text.strip("#-=*% \t"))
    return [text for text in found if text and not re.search(r"[=\]]|\w\(|^(TODO|FIXME|noqa|type:|pylint|In\[)", text)]
