"""A script's first lines, which lead to the repository's code and data from any folder."""

import os
from typing import List

from ...protocol.values import Spec
from ..programs.writable import walk

_IN_A_COPY = """if not os.path.exists({mark!r}):
    import shutil, tempfile
    os.chdir(shutil.copytree({source!r}, os.path.join(tempfile.mkdtemp("", "again-", "."), "repository")))
    print("Working in", os.getcwd(), file=sys.stderr)"""
_FROM_THE_TOOLKIT = """sys.dont_write_bytecode = True
repository = os.getcwd() if os.path.exists({mark!r}) else {source!r}
sys.path[:0] = [os.path.join(repository, root) for root in {roots!r}]"""
_OWN_PROGRAMS = 'os.environ["PATH"] = os.path.dirname(sys.executable) + os.pathsep + os.environ.get("PATH", "")'


def opening(config: Spec, toolkit: str, runs_programs: bool) -> List[str]:
    roots, programs = config.get("import_roots"), [_OWN_PROGRAMS] if runs_programs else []
    if not roots:
        return ["import os, sys", *programs] if programs else []
    source = os.path.join(toolkit, "source") if toolkit else ""
    code = sorted(path for path in walk(source) if path.endswith((".py", ".ipynb"))) if source else []
    here = f"sys.path[:0] = map(os.path.abspath, {roots!r})"
    if not code:
        return ["# Run this in the repository's folder.", "import os, sys", here, *programs]
    values = {"mark": os.path.relpath(max(code, key=len), source), "source": source, "roots": roots}
    if not (config.get("loose") or runs_programs):
        return ["import os, sys", _FROM_THE_TOOLKIT.format(**values)]
    note = "# Outside the repository's folder, this works in a copy of it."
    return [note, "import os, sys", _IN_A_COPY.format(**values), here, *programs]
