"""A notebook's cell as Python, by IPython's own transformer. The guest's shell answers the calls that it leaves."""

import ast
import re
import textwrap
from contextlib import suppress

from toolrosella.guests.protocol.shell import ALIASES, IDLE_MAGICS, assignment_in, is_idle
from toolrosella.repository.scan import parse_or_none

_CALL = re.compile(r"(?m)^([ \t]*)(.*= *)?get_ipython\(\)\.(run_line_magic|run_cell_magic|system)(\(.*\))$")
_COLAB = re.compile(r"(?m)^(from google\.colab import .*|drive\.mount\(.*\)|files\.download\(.*\)) *$")
# They set up Jupyter's own display, and fail where there is none.
_FOR_JUPYTER = re.compile(
    r"(?m)^(?:[\w.]+\.)?(?:enable_notebook|init_notebook_mode|output_notebook|set_matplotlib_formats)"
    r"\([^()\n]*\);? *(?:#.*)?$"
)
_AUTOMAGIC = re.compile(rf"(?:{'|'.join([*IDLE_MAGICS, *ALIASES, 'cd', 'env', 'run', 'time', 'timeit', 'pylab'])}) .*")
_INSTALLS = re.compile(
    r"\s*(sudo )?(\S*python[\d.]* -m |\{sys\.executable\} -m |uv )?(pip[\d.]*|conda|mamba|apt(-get)?)( +-\S+)* +install"
    r"\b[^;|]*?(\s*[12&]?> ?(/dev/null|&1))*"
)
_MAGIC = re.compile(r"(?m)^[ \t]*(?:%%?\w|!\S|\w+ ?= ?[%!]\w|\?\w|[\w.]+\?+$)")
_TIMEIT = re.compile(r"(?m)^([ \t]*%%?)timeit\b(?: -\w+ ?\d*)* ?")  # once is enough to see the call
_SPHINX_OPTION = re.compile(r"(?m)^[ \t]*@(?:savefig|suppress|verbatim|okwarning)\b.*")
_PYLAB = "import numpy, matplotlib, numpy as np, matplotlib.pyplot as plt; from matplotlib import pylab, mlab, pyplot"


def as_python(source: str) -> str:
    source = _FOR_JUPYTER.sub("", _COLAB.sub("", source))
    if source.strip() not in ("ls", "pwd") and parse_or_none(source):
        return source
    from IPython.core.inputtransformer2 import TransformerManager

    if source.strip() in ("ls", "pwd") or _AUTOMAGIC.fullmatch(source.strip()):
        source = f"%{source.strip()}"
    with suppress(SyntaxError, RuntimeError, ValueError):  # the cell then fails when it is run, as in Jupyter
        source = TransformerManager().transform_cell(source)  # type: ignore[no-untyped-call]
    return _CALL.sub(_written_out, source)


def without_magics(source: str) -> str:
    """For the sessions that documents quote, which have no shell to answer them."""
    source = _SPHINX_OPTION.sub("", source)
    if not _MAGIC.search(source):
        return source
    return _CALL.sub(r"\1pass", as_python(_TIMEIT.sub(r"\1time ", source)))


def _written_out(call: re.Match[str]) -> str:
    """Code that a magic merely wraps is laid open, so that its settings and results are found."""
    indent, target, method, arguments = call.groups(default="")
    try:
        texts = [str(each) for each in ast.literal_eval(f"[{arguments[1:-1]}]")]
    except (SyntaxError, ValueError):
        return call[0]
    code = _plain(*texts[:3]) if method != "system" and len(texts) > 1 else _plain("!", "".join(texts))
    if code is None or (target and (not code or "\n" in code.strip())):
        return call[0]
    return textwrap.indent(target + (code.rstrip("\n") or ("pass" if indent else "")), indent)


def _plain(name: str, line: str, cell: str = "") -> str | None:
    if is_idle(name, line) or (name == "!" and "&&" not in line and _INSTALLS.fullmatch(line)):
        return ""
    if name in ("time", "prun", "capture") and cell:
        return f"\n{as_python(cell)}"
    if name in ("time", "prun") and not line.startswith("-"):
        return as_python(line)
    if name == "pylab":
        return _PYLAB if "--no-import-all" in line else f"{_PYLAB}; from matplotlib.pylab import *; from numpy import *"
    if name in ("env", "set_env") and len(parts := assignment_in(line)) == 2 and not re.search(r"[${]", line):
        return f"__import__('os').environ[{parts[0]!r}] = {parts[1]!r}"
    return None
