"""Start a Python program as its users would, but without a screen: `KIND TARGET IMPORT_ROOTS [ARGUMENT...]`.

KIND is `file`, `module` (as for `python -m`) or `entry` (a console entry point, `NAME=module:function`).
"""

import atexit
import functools
import importlib
import os
import re
import runpy
import sys
import types
from typing import Any, Callable, List, Optional, Set

from .. import import_hooks
from .lending import lend

MAX_FIGURES = 20  # of a run that is watched for a receipt
MAX_NOTES = 500


def main(arguments: List[str]) -> None:
    report = os.environ.pop("TOOLROSELLA_REPORT", "")
    if report:
        _listen(report, arguments[1])
    import_hooks.without_a_screen()
    import_hooks.on_show.append(_FigureSaver(MAX_FIGURES if report else sys.maxsize))
    try:
        start(arguments[0], arguments[1], arguments[2], arguments[3:])
    except Exception:  # noqa: BLE001 - shown as Python would show it, without our own frames
        kind, error, trace = sys.exc_info()
        while trace and trace.tb_frame.f_globals.get("__name__") in (__name__, "runpy"):
            trace = trace.tb_next
        assert kind and error
        sys.excepthook(kind, error.with_traceback(trace), trace)
        sys.exit(1)


def start(
    kind: str,
    target: str,
    roots: str,
    words: List[str],
    edit: Optional[Callable[[bytes], Any]] = None,
    as_argv: Callable[[List[str]], List[str]] = list,
) -> None:
    """`edit` turns a file's content into the source or tree that is run."""
    folders = [root for root in roots.split(os.pathsep) if root]
    if kind == "file":
        lend(os.path.dirname(target), folders)
    else:
        sys.path[:0] = folders
    if kind == "entry":
        name, _, reference = target.partition("=")
        sys.argv = as_argv([name] + words)
        module, _, function = reference.partition("[")[0].partition(":")
        entry: Any = functools.reduce(getattr, function.split("."), importlib.import_module(module))
        sys.exit(entry())
    sys.argv = as_argv([target] + words)
    if kind == "module":
        runpy.run_module(target, run_name="__main__", alter_sys=True)
        return
    with open(target, "rb") as file:
        source = file.read()
    # Not runpy, which empties the module while the program's threads may still be using it.
    program = types.ModuleType("__main__")
    program.__file__ = target
    sys.modules["_toolrosella_boot"], sys.modules["__main__"] = sys.modules["__main__"], program
    exec(compile(edit(source) if edit else source, target, "exec", dont_inherit=True), vars(program))


class _FigureSaver:
    """A figure that the program shows becomes a file, which is how it reaches the caller."""

    def __init__(self, most: int) -> None:
        self._folder, self._count, self._most = os.getcwd(), 0, most

    def __call__(self) -> None:
        pyplot = sys.modules["matplotlib.pyplot"]
        for figure in map(pyplot.figure, pyplot.get_fignums()):
            if figure.axes and self._count < self._most:
                self._count += 1
                figure.savefig(os.path.join(self._folder, f"figure-{self._count}.png"))
        if not pyplot.isinteractive():
            pyplot.close("all")


def _listen(report: str, target: str) -> None:
    from ..witness.effects import EffectListener

    listener, package = EffectListener(), re.split(r"[.:]", target.rpartition("=")[2])[0]
    evaluated: Set[str] = set()

    def hear(event: str, details: Any) -> None:
        if event == "compile" and details[1] == "<string>" and isinstance(details[0], (str, bytes)):
            caller = sys._getframe(1).f_globals
            # Libraries generate code as they load, and a common word among the arguments would be found in it.
            is_library = str(caller.get("__file__")).startswith((sys.prefix, sys.base_prefix))
            is_own = not is_library or str(caller.get("__name__")).partition(".")[0] == package
            if is_own and len(evaluated) < MAX_NOTES:
                evaluated.add(os.fsdecode(details[0][:2000]))

    def write() -> None:
        listener.stop()
        notes = [f"shell:{line}" for line in listener.shell_lines] + [f"eval:{code}" for code in evaluated]
        with open(report, "a", encoding="utf-8", errors="replace") as file:
            file.writelines(note + "\0" for note in (["network:", *notes] if listener.network else notes))

    getattr(sys, "addaudithook", lambda hook: None)(hear)
    atexit.register(write)
