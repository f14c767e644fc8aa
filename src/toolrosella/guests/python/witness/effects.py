"""What a call does besides answering, as Python's audit events show it. The sandbox, not this, is the boundary."""

import os
import re
import subprocess
import sys
from typing import Any, Callable, Dict, List, Tuple

_WRITING = os.O_WRONLY | os.O_RDWR
_SHELLS = ("sh", "bash", "dash", "zsh", "ksh", "csh", "tcsh")
_listeners: List["EffectListener"] = []
_installed = False


class EffectListener:
    """Collects events from its creation until `stop`."""

    def __init__(self) -> None:
        self.written: List[str] = []
        self.shell_lines: List[str] = []
        self.evaluated: List[str] = []
        self.processes = self.network = False
        self._compiled = ""
        _install()
        _listeners.append(self)

    def stop(self) -> None:
        if self in _listeners:
            _listeners.remove(self)

    def effects(self, texts: Dict[str, List[str]]) -> Dict[str, Any]:
        """`texts` holds the strings among each parameter's value."""
        shell = [name for name, own in texts.items() if _any_pair(own, self.shell_lines, _is_in_command)]
        evaluates = [name for name, own in texts.items() if _any_pair(own, self.evaluated, _is_in_code)]
        return {"processes": self.processes, "network": self.network, "shell": shell, "evaluates": evaluates}

    def on_open(self, path: Any, mode: Any, flags: int) -> None:
        if flags & _WRITING and not isinstance(path, int):
            self.written.append(os.path.abspath(os.fsdecode(path)))

    def on_rename(self, source: Any, destination: Any, *_: Any) -> None:
        self.on_open(destination, "w", _WRITING)

    def on_system(self, command: Any) -> None:
        self.processes = True
        self.shell_lines.append(os.fsdecode(command))

    def on_popen(self, program: Any, command: Any, *_: Any) -> None:
        self.processes = True
        words = [os.fsdecode(word) for word in command] if isinstance(command, (list, tuple)) else []
        if "-c" in words[:-1] and os.path.basename(words[0]) in _SHELLS:
            self.shell_lines.append(words[words.index("-c") + 1])

    def on_process(self, *_: Any) -> None:
        self.processes = True

    def on_lookup(self, *_: Any) -> None:
        self.network = True

    def on_connect(self, socket: Any, address: Any) -> None:
        self.network = self.network or isinstance(address, tuple)

    def on_compile(self, source: Any, name: Any) -> None:
        self._compiled = os.fsdecode(source) if isinstance(source, (str, bytes)) and name == "<string>" else ""

    def on_exec(self, code: Any) -> None:
        if self._compiled and getattr(code, "co_filename", "") == "<string>" and len(self.evaluated) < 100:
            self.evaluated.append(self._compiled)


_EVENTS: Dict[str, Callable[..., None]] = {
    "open": EffectListener.on_open,
    "os.rename": EffectListener.on_rename,
    "os.system": EffectListener.on_system,
    "subprocess.Popen": EffectListener.on_popen,
    "os.posix_spawn": EffectListener.on_process,
    "os.spawn": EffectListener.on_process,
    "socket.getaddrinfo": EffectListener.on_lookup,
    "socket.connect": EffectListener.on_connect,
    "compile": EffectListener.on_compile,
    "exec": EffectListener.on_exec,
}


def _hear(event: str, arguments: Tuple[Any, ...]) -> None:
    if _listeners and event in _EVENTS:
        for listener in _listeners:
            _EVENTS[event](listener, *arguments)


def _install() -> None:
    global _installed
    if not _installed:
        _installed = True
        getattr(sys, "addaudithook", _wrap_process_starters)(_hear)


def _wrap_process_starters(hear: Callable[[str, Tuple[Any, ...]], None]) -> None:
    """Before Python 3.8 there are no audit events, and only the ones about shells matter enough to imitate."""
    system, start = os.system, subprocess.Popen.__init__

    def heard_system(command: Any) -> int:
        hear("os.system", (command,))
        return system(command)

    def heard_start(self: Any, args: Any, *more: Any, **options: Any) -> None:
        hear("subprocess.Popen", (None, ["sh", "-c", str(args)] if options.get("shell") else args))
        start(self, args, *more, **options)

    os.system = heard_system
    subprocess.Popen.__init__ = heard_start  # type: ignore[method-assign]


def _any_pair(texts: List[str], places: List[str], holds: Callable[[str, str], bool]) -> bool:
    return any(holds(text, place) for place in places for text in texts)


def _is_in_command(text: str, line: str) -> bool:
    return bool(text) and (text in line or (len(text) > 4 and os.path.basename(text) in line.split("/")[-1].split()))


def _is_in_code(text: str, code: str) -> bool:
    """Parsers rewrite what they evaluate, so its words are looked for one by one."""
    words = re.findall(r"\w+", text)
    return bool(words) and set(words) <= set(re.findall(r"\w+", code)) and (text in code or len(words) > 1)
