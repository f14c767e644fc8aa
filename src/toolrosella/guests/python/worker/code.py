"""The `run_code` request: a caller's statements, in one namespace that lasts, as the cells of a notebook run."""

import ast
import keyword
import linecache
import sys
import traceback
import types
from typing import Any, Dict, List, Optional, Tuple

from .. import for_code
from ..faults import Fault
from ..values import Decoder
from .callees import Callees
from .reply_parts import ReplyParts

_FILE = "<code {}>"
_KEPT_SOURCES = 200  # for tracebacks through functions that earlier code defined


class CodeRunner:
    def __init__(self, decoder: Decoder, toolkit: str) -> None:
        self._decoder, self._toolkit = decoder, toolkit
        self._main = types.ModuleType("__main__")
        self._runs = 0

    def values(self) -> List[Any]:
        return list(vars(self._main).values())

    def run(self, request: Dict[str, Any], parts: ReplyParts) -> Any:
        args, namespace = request["args"], vars(self._main)
        self._runs += 1
        file, lines = _FILE.format(self._runs), args["code"].split("\n")
        tree = _parsed(args["code"], file, request.get("places") or {})
        statements, closing = _compiled(tree, file)
        for_code.put_on_the_path(self._toolkit)
        with for_code.making_inputs():
            inputs = {_variable(name): self._decoder.decode(value) for name, value in args.get("inputs", {}).items()}
        namespace.update(inputs)
        linecache.cache[file] = (0, None, [line + "\n" for line in lines], file)
        linecache.cache.pop(_FILE.format(self._runs - _KEPT_SOURCES), None)
        sys.modules["__main__"] = self._main  # where pickle, and so multiprocessing, looks for its functions
        callees = Callees(tree, namespace)
        try:
            result = parts.run(lambda: _value_of(statements, closing, namespace), {})
        except SystemExit as ending:
            if ending.code not in (None, 0):
                raise
            result = None
        except Exception as error:
            _explain(error, file, callees, parts)
            raise
        parts.used = callees.identities()
        return result


def _value_of(statements: types.CodeType, closing: Optional[types.CodeType], namespace: Dict[str, Any]) -> Any:
    exec(statements, namespace)
    return eval(closing, namespace) if closing else None


def _parsed(code: str, file: str, places: Dict[str, str]) -> ast.Module:
    """`places` has the path for each text that names a file which the working directory cannot show."""
    try:
        tree = ast.parse(code, file)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise _unparsed(error) from None
    for node in ast.walk(tree) if places else ():
        field = {"Str": "s", "Constant": "value"}.get(type(node).__name__, "")
        text = getattr(node, field, None)
        if isinstance(text, str) and text in places:
            setattr(node, field, places[text])
    return tree


def _compiled(tree: ast.Module, file: str) -> Tuple[types.CodeType, Optional[types.CodeType]]:
    statements: Any = ast.parse("")
    last = tree.body[-1] if tree.body else None
    statements.body = tree.body[:-1] if isinstance(last, ast.Expr) else tree.body
    try:
        closing = compile(ast.Expression(last.value), file, "eval") if isinstance(last, ast.Expr) else None
        return compile(statements, file, "exec", dont_inherit=True), closing
    except (SyntaxError, RecursionError) as error:
        raise _unparsed(error) from None


def _unparsed(error: BaseException) -> Fault:
    cause = "It is nested too deeply, or is not text"
    if isinstance(error, SyntaxError) and error.lineno:
        cause = "Line {}: {}: {}".format(error.lineno, error.msg, (error.text or "").strip()[:200]).rstrip(": ")
    return Fault("{}. None of the code ran. This is Python {}.{}.".format(cause, *sys.version_info), "SyntaxError")


def _variable(name: str) -> str:
    if not name.isidentifier() or keyword.iskeyword(name):
        raise Fault("inputs: {!r} cannot be the name of a variable.".format(name[:80]))
    return name


def _explain(error: Exception, file: str, callees: Callees, parts: ReplyParts) -> None:
    frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    own: List[int] = [line for name, line in frames if name == file]
    if not own:
        return
    for line in dict.fromkeys([own[0], own[-1]]):
        parts.advice.append("\nLine {}: {}".format(line, linecache.getline(file, line).strip()[:300]))
    notes, parts.used = callees.blame(error, own[-1])
    parts.advice += ["\n" + note for note in notes]
    parts.advice.append("\nWhat ran before it stays in effect.")
