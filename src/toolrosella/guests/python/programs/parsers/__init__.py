"""Ask Python programs what they take, by starting each and stopping it when it reaches its parser.

Each event answers for one program, in their order: `commands` (each with `words`,
`summary` and `arguments` in the shape of the host's `Argument`), `usage` (a docopt text), `error`, or none of them.
Of one that is not `sure` to be a program, `reads` says that it looked at its command line.
"""

import ast
import importlib
import json
import os
import sys
import tempfile
import time
import traceback
from contextlib import suppress
from typing import Any, Callable, Dict, List

from ... import import_hooks
from ...forks import POLL_SECONDS, Fork
from ...jobs import Events, read_job
from .. import python
from ..idleness import Idleness
from . import abseil, clicks, reading, standard

Json = Dict[str, Any]


def main(arguments: List[str]) -> None:
    job = read_job(arguments)
    events = Events(job)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    import_hooks.without_a_screen()
    for name in job["preload"]:
        with suppress(BaseException):  # the programs that need it will say what is wrong
            importlib.import_module(name)
    for program in job["programs"]:
        events.write(_in_fork(program, job["toolkit"]))


def _in_fork(program: Json, toolkit: str) -> Json:
    with tempfile.TemporaryFile("w+") as said:

        def finish(answer: Json) -> None:
            said.write(json.dumps(answer, default=str) + "\n")
            said.flush()
            os._exit(0)

        fork = Fork(lambda: finish(_describe(program, toolkit, finish)))
        idleness = Idleness(fork.process)
        while not fork.has_ended() and fork.seconds() < program["seconds"] and not idleness.has_lasted():
            time.sleep(5 * POLL_SECONDS)
        fork.stop()
        said.seek(0)
        line = said.readline()
    return dict(json.loads(line)) if line.endswith("\n") else {"silent": True}


def _describe(program: Json, toolkit: str, finish: Callable[[Json], None]) -> Json:
    standard.intercept(finish)
    clicks.intercept(finish)
    abseil.intercept(finish)
    import_hooks.when_imported("docopt", lambda module: _intercept_docopt(module, finish))
    edit = _only_imports if program["imports_only"] else None
    answer: Json = {}

    def as_argv(words: List[str]) -> List[str]:
        own = os.path.join(toolkit, "source")
        return words if program["sure"] else reading.watched(words, own, lambda: answer.update(reads=True))

    try:
        os.chdir(program["folder"])
        python.start(program["kind"], program["target"], program["roots"], ["--help"], edit, as_argv)
    except SystemExit:
        return answer
    except BaseException as error:  # noqa: BLE001 - whatever a program raises is the answer
        # Once it has taken `--help` for an input, its failure says nothing.
        return answer or {"error": "".join(traceback.format_exception_only(type(error), error)).strip()[-2000:]}
    return answer


def _intercept_docopt(module: Any, finish: Callable[[Json], None]) -> None:
    def docopt(*args: Any, **options: Any) -> None:
        given = list(args[:1]) + [options.get("doc"), options.get("docstring"), sys._getframe(1).f_globals["__doc__"]]
        finish({"usage": next(filter(None, given), "")})

    module.docopt = docopt


def _only_imports(source: bytes) -> ast.Module:
    """A script up to its last import before it reads its arguments, which shows whether it can load."""
    tree = ast.parse(source)
    reading = [place for place, statement in enumerate(tree.body) if _reads_arguments(statement)]
    head = tree.body[: min(reading, default=len(tree.body))]
    imports = [place for place, statement in enumerate(head) if isinstance(statement, (ast.Import, ast.ImportFrom))]
    tree.body = head[: max(imports, default=-1) + 1]
    return tree


def _reads_arguments(statement: ast.stmt) -> bool:
    names = (getattr(node, "attr", getattr(node, "id", "")) for node in ast.walk(statement))
    return not isinstance(statement, (ast.FunctionDef, ast.ClassDef)) and not {"argv", "input"}.isdisjoint(names)
