"""From a lock to an environment on disk, and to the way in which a guest starts there."""

import os
import re
import shutil
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path, PurePosixPath

from packaging.utils import canonicalize_name

from toolrosella import sandbox
from toolrosella.adapters.python.environment import bytecode
from toolrosella.adapters.python.environment.base import BasePython
from toolrosella.adapters.python.environment.lock import Lock, LockedProject, environment_folder, write_lock
from toolrosella.evidence.model import Environment
from toolrosella.packages import uv
from toolrosella.packages.shared import COMPLETE, digest
from toolrosella.repository import roles
from toolrosella.repository.about import read_text
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.model import WorkerSpec

PYTHON = "{toolkit}/python/bin/python"
# Libraries whose public API a step may call, as the authors' examples do.
_NUMERIC = """
    astropy jax matplotlib mpmath networkx numpy pandas pint quantities scipy shapely sklearn sympy torch uncertainties
    unyt xarray
"""
_HEADLESS = {"MPLBACKEND": "agg", "QT_QPA_PLATFORM": "offscreen", "SDL_VIDEODRIVER": "dummy"}
_NOT_CARRIED = (".c", ".cc", ".cpp", ".h", ".hpp", ".o", ".so", ".pyc", ".pyx", ".pxd", ".f", ".f90")


def install(context: Context, lock: Lock, base: BasePython, wheels: list[Path]) -> Environment:
    """`wheels` are those of `lock.built`. An environment that already matches is left as it is."""
    folder, stamp = environment_folder(context.toolkit), digest(lock, list(map(str, wheels)), base.conda_versions)
    if not (folder / f"{COMPLETE}-{stamp}").exists():
        context.progress(
            "environment", f"installing {len(lock.packages) + len(wheels)} packages on Python {lock.python}"
        )
        if lock.project == "path" and lock.layout.name:
            wheels = [*wheels, _wheel_for_path(context, lock.layout)]
        uv.create(context, base.interpreter.path, folder, lock.packages, wheels)
        base.attach(folder)
        if lock.project != "conda":
            _carry_over(context.toolkit.source, base.interpreter.site_packages(folder), lock)
        if base.interpreter.minor < bytecode.FIRST_WITH_PREFIX and not context.is_trial:
            bytecode.compile_in_place(context, base.interpreter, folder, [base.interpreter.site_packages(folder)])
        (folder / f"{COMPLETE}-{stamp}").touch()
    (context.toolkit.folder / "bytecode").mkdir(exist_ok=True)
    write_lock(context.toolkit, lock)
    return _described(context, lock, base)


def _wheel_for_path(context: Context, layout: LockedProject) -> Path:
    """Metadata, console scripts and a path file, as an editable install would leave, with no build."""
    stem = f"{re.sub(r'[^A-Za-z0-9]+', '_', layout.name)}-{re.sub(r'[^A-Za-z0-9.+!]', '', layout.version) or 0}"
    name, version = stem.split("-")
    scripts = [f"{script} = {target}\n" for script, target in layout.entry_points.items() if script != "python"]
    roots = [root for root in layout.import_roots if root.isprintable()]
    files = {
        f"{stem}.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{stem}.dist-info/entry_points.txt": "[console_scripts]\n" + "".join(scripts),
        f"{name}.pth": "".join(f"../../../../source/{root}\n" for root in roots),
    }
    files[f"{stem}.dist-info/RECORD"] = "".join(f"{file},,\n" for file in (*files, f"{stem}.dist-info/RECORD"))
    wheel = Path(tempfile.mkdtemp(dir=context.scratch)) / f"{stem}-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for file, text in files.items():
            archive.writestr(file, text)
    return wheel


def _carry_over(source: Path, site_packages: Path, lock: Lock) -> None:
    """Authors work in their checkout, so their wheels often lack the tests and data that the evidence needs."""
    for name, place in lock.layout.packages.items():
        # In place, a package can be imported only by the name of its folder.
        is_wanted = PurePosixPath(place).stem != name if lock.project == "path" else (site_packages / name).is_dir()
        if not name.isidentifier() or not is_wanted:
            continue
        root = Path(os.path.realpath(source / place))
        for file in sandbox.files.regular_files(root) if root.is_relative_to(source.resolve()) else ():
            inside = file.relative_to(root).as_posix()
            is_test = roles.is_test(inside) or file.name == "conftest.py"
            is_other_version = lock.project == "wheel" and inside.endswith(".py") and not is_test
            if not is_other_version and not inside.lower().endswith(_NOT_CARRIED):
                _add(file, site_packages / name / inside)


def _add(file: Path, target: Path) -> None:
    """Never over an existing file, which is a hard link into the shared cache."""
    with suppress(FileExistsError, NotADirectoryError):
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("xb") as copy, file.open("rb") as original:
            shutil.copyfileobj(original, copy)


def _described(context: Context, lock: Lock, base: BasePython) -> Environment:
    toolkit, folder = context.toolkit, environment_folder(context.toolkit)
    places = [base.interpreter.site_packages(prefix) for prefix in (folder, base.conda_prefix) if prefix]

    def portable(text: object) -> str:
        return str(text).replace(str(toolkit.folder), "{toolkit}")

    installed = _installed(lock, places)
    roots = _import_roots(lock.layout, set(installed))
    in_source = {name: at for name, at in lock.layout.packages.items() if _root_of(at) in roots}
    paths = {name: toolkit.source / at for name, at in in_source.items()} | installed
    packages = [name for name in dict.fromkeys([*lock.layout.packages, *installed]) if name in paths]
    numeric = [name for name in _NUMERIC.split() if _find(places, name)]
    variables = _HEADLESS | lock.variables | base.variables(folder) | {"PYTHONPYCACHEPREFIX": "{toolkit}/bytecode"}
    worker = WorkerSpec(
        command=[PYTHON, "{package}/guests/python/boot.py", "worker"],
        env={name: portable(value) for name, value in variables.items()},
        read=[str(base.interpreter.prefix)],
        config={"packages": packages, "import_roots": roots},
        prefixes=[*(f"{name}." for name in dict.fromkeys(packages + numeric)), "random.seed"],
        language="python",
    )
    infos = (info.stem.split("-") for info in sorted(places[0].glob("*-*.dist-info")))
    versions = base.distributions() | {name.lower().replace("_", "-"): version for name, version, *_ in infos}
    return Environment(
        workers={"python": worker},
        versions={"python": base.conda_versions.get("python") or base.interpreter.full_version} | versions,
        installed={name: portable(paths[name]) for name in packages},
    )


def _installed(lock: Lock, places: list[Path]) -> dict[str, Path]:
    """The project's packages in the environment. Reading the source finds none that is a compiled module alone."""
    layout = lock.layout
    if lock.project == "path":
        wanted = [name for name, place in layout.packages.items() if PurePosixPath(place).stem != name]
    else:
        wanted = [name for name in layout.packages if _find(places, name)] or _recorded(layout.name, places)
    return {name: path for name in wanted if (path := _find(places, name))}


def _recorded(distribution: str, places: list[Path]) -> list[str]:
    infos = (info for place in places for info in place.glob("*.dist-info"))
    records = [info / "RECORD" for info in infos if canonicalize_name(info.name.split("-")[0]) == distribution]
    text = "".join(read_text(record.parent, record.name) for record in records)
    tops = re.findall(r"(?m)^([A-Za-z]\w*)(?:/__init__\.py|\.py|\.[\w.-]*so),", text)
    return [name for name in dict.fromkeys(tops) if roles.is_library_place(f"{name}/")]


def _find(places: list[Path], name: str) -> Path | None:
    found = (
        path for place in places for pattern in (name, f"{name}.py", f"{name}.*so") for path in place.glob(pattern)
    )
    return next(found, None) if name.isidentifier() else None


def _import_roots(layout: LockedProject, installed: set[str]) -> list[str]:
    """A root would hide the installed form of any package in it."""
    hiding = {_root_of(place) for name, place in layout.packages.items() if name in installed}
    return [root for root in layout.import_roots if root not in hiding or root in layout.hinted_roots]


def _root_of(place: str) -> str:
    return str(PurePosixPath(place).parent)
