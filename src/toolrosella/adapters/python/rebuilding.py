"""A Python toolkit's environment, as a project builds it with uv or pip."""

import shlex

from toolrosella.adapters.base import FROM_CONDA, Rebuilding
from toolrosella.adapters.python.environment.lock import REQUIREMENTS_FILE, Lock, read_lock
from toolrosella.adapters.python.environment.wheels import BuildRecipe
from toolrosella.guests.protocol.plans import FOR_CODE
from toolrosella.packages import for_code
from toolrosella.packages.conda import exact_specs
from toolrosella.toolkit.folder import Toolkit

_ENVIRONMENT = """if command -v uv >/dev/null; then
  uv venv --no-project --allow-existing {options}--python {python} python
  install() {{ uv pip install --python python/bin/python --no-deps "$@"; }}
else
  {python} -c "" || {{ echo "This needs {python}, or uv. Install either, and run it again." >&2; exit 1; }}
  {python} -m venv {options}python
  install() {{ python/bin/python -m pip install --no-deps "$@"; }}
fi
interpreter=python/bin/python"""


def rebuilding(toolkit: Toolkit) -> Rebuilding:
    lock, spec = read_lock(toolkit), toolkit.manifest.workers["python"]
    conda = exact_specs(toolkit.folder / "python-conda") if lock.conda else ""
    python = "conda/bin/python" if conda else shlex.quote(f"python{lock.python}")
    setup = [FROM_CONDA] if conda else []
    setup.append(_ENVIRONMENT.format(python=python, options="--system-site-packages " if conda else ""))
    setup += [f"install -r {REQUIREMENTS_FILE}"] if lock.packages else []
    setup += (_built(recipe, lock) for recipe in lock.built)
    files = {"conda.txt": conda} if conda else {}
    if more := "".join((folder / for_code.LOCK).read_text() for folder in for_code.folders(toolkit.folder)):
        files["for-code.txt"] = more
        setup.append("install -r for-code.txt")
    roots = spec.config.get("import_roots")
    has_own_build = any(not recipe.release for recipe in lock.built)
    has_programs = any(tool.kind == "command" for tool in toolkit.manifest.tools)
    return Rebuilding(
        setup=setup,
        variables={"MPLBACKEND": "agg"} | lock.variables,
        interpreter=[toolkit.expand(spec.command[0])],
        carried=["source"] if roots or has_own_build else [],
        files=files,
        lent=[FOR_CODE] if more else [],
        include="exec(open({!r}, encoding='utf-8').read())",
        works_in_source=bool(roots and (spec.config.get("loose") or has_programs)),
    )


def _built(recipe: BuildRecipe, lock: Lock) -> str:
    """The copy has no git history from which a build could learn its version."""
    variables = recipe.variables if recipe.release else {"SETUPTOOLS_SCM_PRETEND_VERSION": lock.layout.version or "0"}
    settings = shlex.join(f"{name}={value}" for name, value in (variables | recipe.variables).items())
    install = shlex.join(["install", recipe.release or f"./source/{recipe.folder}"])
    return f"(export {settings} && {install})" if settings else install
