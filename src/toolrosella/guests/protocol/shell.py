"""What IPython does for a notebook, once its transformer has turned the cells into Python.

What is not done here as IPython does it is refused. Exported scripts carry this file, so it stands alone.
"""

import ast
import inspect
import os
import re
import shlex
import string
import subprocess
import sys
from typing import Any, Dict, List, Optional

# These change only what a screen shows, or what is installed, which the conversion has seen to.
IDLE_MAGICS = frozenset(
    "aimport autoreload autosave colors conda gui history html HTML javascript js latex load lsmagic mamba markdown "  # noqa: SIM905
    "matplotlib pdb pdef pdoc pinfo pinfo2 pip precision pprint psource pycat svg SVG tensorflow_version "
    "version_information watermark who whos xmode".split()
)
ALIASES = ("cat", "cp", "ll", "ls", "mkdir", "mv", "rm", "rmdir")
_IDLE_LINES = re.compile(
    r"config +(InlineBackend|(IP)?Completer).*|(re)?load_ext +(autoreload|autotime|watermark|version_information"
    r"|line_profiler|memory_profiler|nb_black|lab_black|jupyter_black) *"
)
_DOLLAR = re.compile(r"\$(\$?[\w.]+)(?=(?:[^']*'[^']*')*[^']*$)")
_AWAIT = getattr(ast, "PyCF_ALLOW_TOP_LEVEL_AWAIT", 0)


class NotHonoured(RuntimeError):
    """A line of a notebook that cannot be run as Jupyter would run it."""


class Lines(List[str]):
    n = nlstr = property("\n".join)
    s = spstr = property(" ".join)


def is_idle(name: str, line: str) -> bool:
    return name in IDLE_MAGICS or bool(_IDLE_LINES.fullmatch("{} {}".format(name, line)))


class Shell:
    def __init__(self, namespace: Dict[str, Any]) -> None:
        self.user_ns = namespace
        self._recent: Dict[str, Any] = {}
        self._loop: Any = None
        self._earlier_folder = os.getcwd()
        namespace.update(Out={})

    def run_cell(self, number: int, code: Any, name: str = "<cell>", flags: int = 0, is_quiet: bool = False) -> Any:
        """The value of its closing expression, which `_` and `Out` keep. `code` is text or a tree."""
        tree = ast.parse(code, name) if isinstance(code, str) else code
        last: Any = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
        self._evaluate(compile(tree, name, "exec", flags | _AWAIT, dont_inherit=True))
        if last is None:
            return None
        value = self._evaluate(compile(ast.Expression(last.value), name, "eval", flags | _AWAIT, dont_inherit=True))
        if value is None or is_quiet:
            return None
        self._remember(number, value)
        return value

    def _evaluate(self, code: Any) -> Any:
        value = eval(code, self.user_ns)
        if not code.co_flags & inspect.CO_COROUTINE:
            return value
        import asyncio

        self._loop = self._loop or asyncio.new_event_loop()
        return self._loop.run_until_complete(value)

    def _remember(self, number: int, value: Any) -> None:
        names, recent = self.user_ns, self._recent
        is_ours = all(name in recent and names[name] is recent[name] for name in ("_", "__", "___") if name in names)
        self._recent = {"_": value, "__": recent.get("_", ""), "___": recent.get("__", "")}
        names.update(self._recent if is_ours else {}, **{"_{}".format(number): value})
        if type(names.get("Out")) is dict:
            names["Out"][number] = value

    def system(self, command: str) -> None:
        sys.stdout.write(_through_a_shell(_expanded(command, _callers_names())))

    def getoutput(self, command: str) -> Lines:
        return Lines(_through_a_shell(_expanded(command, _callers_names())).splitlines())

    def magic(self, line: str) -> Any:
        name, _, rest = line.lstrip("%").partition(" ")
        return self._magic(name, rest, None, _callers_names())

    def run_line_magic(self, name: str, line: str) -> Any:
        return self._magic(name, line, None, _callers_names())

    def run_cell_magic(self, name: str, line: str, cell: str) -> Any:
        return self._magic(name, line, cell, _callers_names())

    def _magic(self, name: str, line: str, cell: Optional[str], names: Dict[str, Any]) -> Any:
        if is_idle(name, line):
            return None
        if name == "timeit":
            return _repeat(line, cell or "", names)
        text = _expanded(line, names).strip()
        if cell is not None:
            return _on_cell(name, text, cell)
        if name in ALIASES:
            return print(_through_a_shell("{} {}".format(name.replace("ll", "ls -l"), text)), end="")
        known: Dict[str, Any] = {
            "cd": self._cd,
            "env": _env,
            "set_env": _env,
            "run": self._run,
            "pwd": lambda _: os.getcwd(),
        }
        if name not in known:
            raise _refusal("%{} {}".format(name, line))
        return known[name](text)

    def _cd(self, line: str) -> None:
        folder = re.sub(r"^-q +", "", line).strip("'\"").replace("\\ ", " ")
        here = os.getcwd()
        os.chdir(self._earlier_folder if folder == "-" else os.path.expanduser(folder or "~"))
        self._earlier_folder = here

    def _run(self, line: str) -> None:
        words = shlex.split(line)
        shares_names = words[:1] == ["-i"]
        words = words[shares_names:]
        if not words or words[0].startswith("-") or words[0].endswith((".ipynb", ".ipy")):
            raise _refusal("%run " + line)
        file = words[0] if os.path.isfile(words[0]) else words[0] + ".py"
        names = self.user_ns if shares_names else {"__name__": "__main__"}
        earlier = sys.argv, list(sys.path), self.user_ns.get("__file__")
        sys.argv, names["__file__"] = [file] + words[1:], os.path.abspath(file)
        sys.path.insert(0, os.path.dirname(names["__file__"]))
        try:
            with open(file, "rb") as stream:
                exec(compile(stream.read(), file, "exec", dont_inherit=True), names)
        except SystemExit as end:
            if end.code:
                raise
        finally:
            self.user_ns.update(names)
            sys.argv, sys.path[:], self.user_ns["__file__"] = earlier


def _callers_names() -> Dict[str, Any]:
    frame = sys._getframe(2)
    return dict(frame.f_globals, **frame.f_locals)


def _expanded(text: str, names: Dict[str, Any]) -> str:
    """With the values of `{expression}` and `$name`. If one has none, IPython leaves the whole text as it is."""

    def dollar(match: Any) -> str:
        return str(match.group(1) if match.group(1).startswith("$") else eval(match.group(1), names))

    parts = []
    try:
        for literal, field, spec, conversion in string.Formatter().parse(text):
            parts.append(_DOLLAR.sub(dollar, literal))
            if field is not None:
                value = eval(field + (":" + spec if spec else ""), names)
                parts.append(("{!%s}" % conversion if conversion else "{}").format(value))
    except Exception:  # noqa: BLE001 - such as the braces of awk
        return text
    return "".join(parts)


def _through_a_shell(command: str, shell: str = "bash") -> str:
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ.get("PATH", os.defpath)])
    done = subprocess.run(
        [shell, "-c", command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=dict(os.environ, PATH=path),
    )
    printed = done.stdout.decode("utf-8", "replace")
    if done.returncode:
        message = "The notebook's shell line {!r} exited with status {}. Mend or remove it, and convert again.\n{}"
        raise NotHonoured(message.format(command[:200], done.returncode, printed[-1000:]))
    return printed


def _on_cell(name: str, line: str, cell: str) -> None:
    words = shlex.split(line)
    files = [word for word in words if word not in ("-a", "--append")]
    if name in ("bash", "sh") and not words:
        sys.stdout.write(_through_a_shell(cell, name))
    elif name in ("writefile", "file") and len(files) == 1:
        path = os.path.abspath(os.path.expanduser(files[0]))
        module = sys.modules.get(os.path.basename(path)[: -len(".py")])
        if getattr(module, "__file__", None) == path:
            raise _refusal("%%{} {}, of a module that is already imported,".format(name, line))
        with open(path, "w" if files == words else "a", encoding="utf-8") as file:
            file.write(cell)
        sys.path_importer_cache.pop(os.path.dirname(path), None)
    else:
        raise _refusal("%%{} {}".format(name, line))


def assignment_in(line: str) -> List[str]:
    """The variable and value that `%env` sets, or only the variable that it shows."""
    return [part.strip() for part in line.strip().split("=" if "=" in line else " ", 1) if line.strip()]


def _env(line: str) -> Any:
    parts = assignment_in(line)
    if len(parts) < 2:
        return os.environ[parts[0]] if parts else None
    os.environ[parts[0]] = parts[1]
    return None


def _repeat(line: str, cell: str, names: Dict[str, Any]) -> None:
    """Its variables are not kept. Unless it says how often it runs, IPython goes by the clock, and once is enough."""
    options, code = re.findall(r"(?s)^((?:\s*-(?:[nrp] *\d+|[qtc]\b))*)\s*(.*)", line)[0]
    if code.startswith("-"):
        raise _refusal("%timeit " + line)
    counts = {letter: int(count) for letter, count in re.findall(r"-([nr]) *(\d+)", options)}
    for _ in range(counts.get("r", 7) if "n" in counts else 1):
        exec(code if cell else "", names)
        for _ in range(counts.get("n", 1)):
            exec(cell or code, names)


def _refusal(line: str) -> NotHonoured:
    return NotHonoured("{} cannot be run outside Jupyter. Write it as Python, and convert again.".format(line.strip()))
