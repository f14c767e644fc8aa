"""For Python 2, the imported packages that conda-forge lacks, in the versions that the toolkit's lock has."""

import shutil
import tempfile
from pathlib import Path

from packaging import tags
from packaging.utils import canonicalize_name

from toolrosella import sandbox
from toolrosella.adapters.python.environment import building, names
from toolrosella.adapters.python.environment.lock import Lock, read_lock
from toolrosella.adapters.python.environment.releases import Release, ReleaseIndex
from toolrosella.packages import conda
from toolrosella.packages.failures import failure
from toolrosella.packages.shared import digest, made_once, seconds_left
from toolrosella.packages.source import Fetching
from toolrosella.packages.sources import pypi
from toolrosella.packages.uv import Pin
from toolrosella.toolkit.context import Context

_SITE = "lib/python2.7/site-packages"
_INSTALL = ("-m", "pip", "install", "--user", "--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir")


def lacking(context: Context, prefix: Path, modules: set[str]) -> set[str]:
    """The locked distributions of those modules that the prefix does not have."""
    locked = _locked(read_lock(context.toolkit))
    absent = (names.among(module, locked) for module in modules if not any((prefix / _SITE).glob(f"{module}*")))
    return {name for name in absent if name and not names.is_development(name)}


def supplied(context: Context, prefix: Path, roots: set[str], declared: set[str]) -> Path:
    """A folder for PYTHONUSERBASE. Only what the repository declares is built from source."""
    locked = _locked(read_lock(context.toolkit))
    present = {canonicalize_name(info.name.partition("-")[0]) for info in (prefix / _SITE).glob("*-info")}
    wanted = [locked[name] for name in _with_needs(roots, locked) if name not in present]
    buildable = set(_with_needs(roots & declared, locked))

    def fill(folder: Path) -> None:
        catalog = ReleaseIndex()
        (folder / "base").mkdir()
        for pin in wanted:
            context.progress("environment", f"installing {pin} for Python 2.7")
            for release in (each for each in catalog.releases(pin.name) if str(each.version) == pin.version):
                _install(context, prefix, folder / "base", release, pin.name in buildable)

    key = digest(str(prefix), list(map(str, wanted)), sorted(buildable), context.sandbox)
    return made_once(context, context.cache / "python2" / key, fill) / "base"


def _locked(lock: Lock) -> dict[str, Pin]:
    built = (recipe.release.partition("==") for recipe in lock.built if recipe.release)
    return {pin.name: pin for pin in [*lock.packages, *(Pin(name, version) for name, _, version in built)]}


def _with_needs(roots: set[str], locked: dict[str, Pin]) -> list[str]:
    """Those that are needed first come first. The lock does not say who needs a package that was built."""
    found = sorted(roots)
    for name in found:
        needs = (pin for pin in locked.values() if name in pin.via or not (pin.via or pin.hashes))
        found += [pin.name for pin in needs if pin.name not in found]
    return found[::-1]


def _install(context: Context, prefix: Path, base: Path, release: Release, may_build: bool) -> None:
    """One that cannot be installed is left out, and the code that imports it says so."""
    fitting = {*tags.cpython_tags((2, 7), ["cp27mu"]), *tags.compatible_tags((2, 7), "cp27")}
    if wheel := next((file for offered, file in release.wheels if offered & fitting), None):
        folder = Path(tempfile.mkdtemp(dir=context.scratch))
        fetched = pypi.obtain(wheel, Fetching(context.scratch, context.cache, context.progress))
        given = Path(shutil.copy(fetched, folder / Path(wheel.filename).name))
    elif may_build and release.has_source:
        folder = given = building.fetch_release(context, f"{release.name}=={release.version}")[1]
    else:
        return
    terms = sandbox.Confinement(
        folder,
        read=[prefix],
        write=[folder, base],
        env=conda.activation(prefix) | variables(base),
        limits=sandbox.Limits(seconds=seconds_left(context) / 2, memory=context.memory),
        sandbox=context.sandbox,
    )
    if (end := sandbox.run([prefix / "bin/python2.7", *_INSTALL, given], terms)).stopped:
        raise failure("timeout", f"Installing {release.name} was stopped at {terms.limits.explain(end.stopped)}.")


def variables(base: Path) -> dict[str, str]:
    return {"PYTHONUSERBASE": str(base), "PYTHONNOUSERSITE": ""}
