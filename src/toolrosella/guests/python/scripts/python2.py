"""Python 2 code runs on a real Python 2, in a process beside this one. Its translation only lends it signatures."""

import builtins
import functools
import inspect
import json
import os
import random
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from typing import Any, Callable, Dict, List, Optional

from ..faults import Fault
from . import mirrors
from .project import Project
from .results import is_data

FOLDER = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "python2")
_processes: Dict[Any, "Process"] = {}


class Process:
    def __init__(self, project: Project, home: str, plans: Optional[Dict[str, Any]]) -> None:
        """Without `plans` for lifted files, it runs one whole script."""
        about = project.python2
        if not about["executable"]:
            raise Fault("This is Python 2 code. {} Convert again.".format(about["failure"]), "CannotStart")
        self._project, self._is_lasting = project, False
        self._printed = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        self._heard = 0
        self._random: List[Any] = [None, None]
        self.mirrors = mirrors.Mirrors(self)
        (their_input, requests), (replies, their_output) = os.pipe(), os.pipe()
        self._child = subprocess.Popen(
            [
                about["executable"],
                "-B",
                os.path.join(FOLDER, "toolrosella_server.py"),
                str(their_input),
                str(their_output),
            ],
            env=dict(os.environ, **about["env"]),
            stdin=subprocess.DEVNULL,
            stdout=self._printed,
            pass_fds=(their_input, their_output),
        )
        os.close(their_input)
        os.close(their_output)
        self._requests, self._replies = open(requests, "w"), open(replies)  # noqa: SIM115
        root = project.old_copy.root
        folders = [os.path.normpath(os.path.join(root, each)) for each in [home] + project.import_roots]
        self.ask("start", [root, folders, plans or {}])
        self._is_lasting = plans is not None

    def ask(self, op: str, fixed: List[Any], changing: Optional[List[Any]] = None) -> Any:
        """What Python 2 does to the `changing` arguments in place is done to them here too."""
        given = self.mirrors.sent(fixed + (changing or []))
        request = {"op": op, "given": given, "kept": len(fixed), "folder": os.getcwd(), "random": self._new_seeds()}
        reply = self._exchange(request)
        self._relay()
        self._take_seeds(reply["random"])
        result = self.mirrors.decode(reply.get("result"))
        self.mirrors.update(changing or [], given[len(fixed) :], reply["given"])
        if "error" in reply:
            raise _raised(*self.mirrors.decode(reply["error"]))
        return result

    def call(self, module: str, path: str, owner: List[Any], args: Any, kwargs: Any, named: Dict[str, Any]) -> Any:
        """`owner` holds the object whose method it is, if it is one."""
        project = self._project
        with ExitStack() as stack:
            if module in project.folders:
                stack.enter_context(project.old_copy.visit(project.folders[module], module + "." + path, named))
            return self.ask("call", [module, path], [owner, list(args), kwargs])

    def value(self, module: str, path: str) -> Any:
        project = self._project
        with ExitStack() as stack:
            if module in project.folders:
                stack.enter_context(project.old_copy.entered(project.folders[module]))
            return self.ask("value", [module, path])

    def has_class(self, kind: type) -> bool:
        return bool(self._project.root_of(str(getattr(sys.modules.get(kind.__module__), "__file__", ""))))

    def end(self) -> None:
        """Python 2 finishes as it would a script: threads, exit handlers and open files."""
        self._requests.close()
        self._child.wait()
        self._relay()

    def kill(self) -> None:
        self._child.kill()
        self._child.wait()
        for stream in (self._requests, self._replies, self._printed):
            with suppress(OSError):
                stream.close()

    def _exchange(self, request: Dict[str, Any]) -> Any:
        try:
            self._requests.write(json.dumps(request) + "\n")
            self._requests.flush()
            return json.loads(self._replies.readline())
        except BaseException as error:
            self.kill()
            if self._is_lasting:  # its state is the session's, and the host reports a lost process
                os.write(2, b"The Python 2 process ended.\n")
                os._exit(1)
            if isinstance(error, (OSError, ValueError)):
                raise RuntimeError("Python 2 ended with status {}.".format(self._child.returncode)) from None
            raise

    def _relay(self) -> None:
        size = os.fstat(self._printed.fileno()).st_size
        sys.stdout.write(os.pread(self._printed.fileno(), size - self._heard, self._heard).decode("utf-8", "replace"))
        self._heard = size

    def _new_seeds(self) -> Any:
        """The generators of the two processes act as one."""
        numpy = sys.modules.get("numpy.random") if self._project.python2["has_numpy"] else None
        now = self.mirrors.encode([random.getstate(), numpy.get_state() if numpy else None])
        return [state if state != known else None for state, known in zip(now, self._random)]

    def _take_seeds(self, states: Any) -> None:
        numpy = sys.modules.get("numpy.random")
        random.setstate(self.mirrors.decode(states[0]))
        if numpy and states[1]:
            numpy.set_state(self.mirrors.decode(states[1]))
        self._random = states


def _raised(kind: str, number: Optional[int], message: str) -> Exception:
    if kind in ("IOError", "OSError") and isinstance(number, int):
        return type(OSError(number, ""))(message)
    known = getattr(builtins, kind, None)
    is_usable = isinstance(known, type) and issubclass(known, Exception) and not issubclass(known, UnicodeError)
    return known(message) if is_usable else type(kind, (RuntimeError,), {})(message)  # type: ignore[misc,no-any-return]


def forwarded(project: Project, function: Any, named: Callable[..., Dict[str, Any]]) -> Any:
    """What calls a function, class or bound method on Python 2, if that is where it belongs."""
    if getattr(function, "__forwards__", None) is function:
        return function
    module, path = getattr(function, "__module__", None), getattr(function, "__qualname__", "")
    owner = getattr(function, "__self__", None)
    process = next((each for each in _processes.values() if each.mirrors.knows(owner)), None)
    if process is None and module not in project.python2["modules"]:
        return None
    if isinstance(owner, type):
        module, path = owner.__module__, owner.__name__ + "." + function.__name__
    owners = [] if owner is None or isinstance(owner, type) else [owner]

    @functools.wraps(function, updated=())
    def call(*args: Any, **kwargs: Any) -> Any:
        there = process or _process_for(project, str(module))
        return there.call(str(module), path, owners, args, kwargs, named(function, args, kwargs))

    vars(call)["__forwards__"] = call
    return call


def original(project: Project, path: str, found: Any, named: Callable[..., Dict[str, Any]]) -> Any:
    """A constant as Python 2 has it, or a function or class that runs there."""
    module = max((each for each in project.python2["modules"] if path.startswith(each + ".")), key=len, default="")
    if isinstance(found, type):
        if found.__module__ in project.python2["modules"] and not issubclass(found, BaseException):
            return mirrors.Python2Class(found, forwarded(project, found, named), _reader(project, found))
        return found
    if inspect.isroutine(found):
        return forwarded(project, found, named) or found
    return _process_for(project, module).value(module, path[len(module) + 1 :]) if module else found


def _reader(project: Project, kind: type) -> Callable[[str], Any]:
    def read(name: str) -> Any:
        return original(project, ".".join([kind.__module__, kind.__name__, name]), getattr(kind, name), lambda *_: {})

    return read


def _process_for(project: Project, module: str) -> Process:
    """One for all, unless folders have modules of one name."""
    file = project.python2["modules"][module]
    home = project.homes.get(module.partition(".")[0], os.path.dirname(file)) if project.twins else "."
    if (os.getpid(), home) not in _processes:
        lifted = {name: file for name, file in project.lifted.items() if name in project.python2["modules"]}
        plans = {name: [file, project.plan(file)["python2"]] for name, file in lifted.items()}
        _processes[os.getpid(), home] = Process(project, home, plans)
    return _processes[os.getpid(), home]


def run_whole(project: Project, file: str, settings: Dict[str, Any]) -> Dict[str, Any]:
    """In a process of its own."""
    process = Process(project, os.path.dirname(file), None)
    try:
        values = process.ask("whole", [file, project.plan(file)["python2"], settings])
        process.end()
    finally:
        process.kill()
    return {name: value for name, value in values if is_data(value) or isinstance(value, mirrors.Python2Object)}
