"""Building a wheel from source: in the sandbox, offline, on a copy, with tools that it can only read."""

import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec
from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from toolrosella import sandbox
from toolrosella.adapters.python.environment import bytecode
from toolrosella.adapters.python.environment.base import BasePython
from toolrosella.packages import uv
from toolrosella.packages.failures import classify, failure
from toolrosella.packages.shared import digest, made_once, seconds_left
from toolrosella.text import decode_text
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import StageError
from toolrosella.toolkit.folder import PACKAGE
from toolrosella.toolkit.store import remove_tree

MAX_METADATA_BYTES = 4 << 20
LEGACY_BACKEND = "setuptools.build_meta:__legacy__"


class BuildRecipe(msgspec.Struct, omit_defaults=True):
    """All that it takes to build a wheel again."""

    release: str = ""  # NAME==VERSION on the index; nothing for the toolkit's own source
    folder: str = ""
    backend: str = LEGACY_BACKEND
    backend_path: list[str] = []
    tools: list[uv.Pin] = []
    variables: dict[str, str] = {}
    regenerates: bool = False  # the C that an old Cython left in the source is made anew


class BuildFailed(StageError):
    """With the whole log, since the few lines of a Problem may miss the cue for another try."""

    log = ""


@dataclass(frozen=True)
class WheelBuilder:
    context: Context
    base: BasePython
    tree: Path  # the unpacked source, which stays as it is
    seconds: float

    def build(self, recipe: BuildRecipe, destination: Path) -> Path:
        """Put the wheel in the folder `destination`. Raises BuildFailed."""
        with self._hook("wheel", recipe) as output:
            made = next((path for path in sandbox.files.regular_files(output) if _is_wheel(path.name)), None)
            if made is None:
                raise _failed(recipe, "The build made no wheel.")
            with sandbox.files.open_inside([output], made) as wheel, (destination / made.name).open("wb") as copy:
                shutil.copyfileobj(wheel, copy)
        if not metadata_of(destination / made.name):
            (destination / made.name).unlink()
            raise _failed(recipe, "The build made a damaged wheel.")
        return destination / made.name

    def further_tools(self, recipe: BuildRecipe) -> list[str]:
        """What the backend asks for, beyond the project's declared build requirements."""
        try:
            with self._hook("requires", recipe) as output:
                answer = sandbox.files.read_inside([output], "requires.json", 1 << 20)
                return msgspec.json.decode(answer, type=list[str])
        except (BuildFailed, OSError, msgspec.MsgspecError):
            return []

    @contextmanager
    def _hook(self, name: str, recipe: BuildRecipe) -> Iterator[Path]:
        context, tools = self.context, self._tools(recipe.tools)
        folder = Path(tempfile.mkdtemp(prefix="build-", dir=context.scratch))
        try:
            shutil.copytree(self.tree, folder / "source", symlinks=True)
            for file in cython_output(folder / "source") if recipe.regenerates else ():
                file.unlink()
            (folder / "output").mkdir()
            confinement = sandbox.Confinement(
                sandbox.files.resolve_inside([folder], folder / "source" / recipe.folder),
                read=(tools, PACKAGE / "guests", *self.base.readable()),
                write=(folder,),
                env=self._variables(tools) | recipe.variables,
                limits=sandbox.Limits(seconds=min(self.seconds, seconds_left(context)), memory=context.memory),
                sandbox=context.sandbox,
            )
            arguments = (name, str(folder / "output"), recipe.backend, *recipe.backend_path)
            outcome = sandbox.run(
                [tools / "bin/python", PACKAGE / "guests/python/boot.py", "build", *arguments], confinement
            )
            if outcome.stopped:
                raise _failed(recipe, f"It was stopped at {confinement.limits.explain(outcome.stopped)}.")
            if outcome.code:
                raise _failed(recipe, f"{outcome.stdout}\n{outcome.stderr}")
            yield folder / "output"
        finally:
            remove_tree(folder)

    def _tools(self, pins: list[uv.Pin]) -> Path:
        context, interpreter = self.context, self.base.interpreter

        def fill(folder: Path) -> None:
            uv.create(context, interpreter.path, folder / "env", pins)
            packages = interpreter.site_packages(folder / "env")
            bytecode.compile_in_place(
                context, interpreter, folder, [packages / "setuptools", packages / "pkg_resources"]
            )

        key = digest(str(context.cache), str(interpreter.path), pins)
        return made_once(context, context.cache / "builders" / key, fill) / "env"

    def _variables(self, tools: Path) -> dict[str, str]:
        cores = str(self.context.cores)
        found = {"MAKEFLAGS": f"-j{cores}", "CMAKE_BUILD_PARALLEL_LEVEL": cores, "NPY_NUM_BUILD_JOBS": cores}
        found |= {"CFLAGS": "-O2 -g0", "PYTHONDONTWRITEBYTECODE": "1"}
        found["TAR_OPTIONS"] = "--no-same-owner"  # root cannot give files away in the sandbox
        if prefix := self.base.conda_prefix:
            found |= {"CPATH": f"{prefix}/include", "LIBRARY_PATH": f"{prefix}/lib", "CMAKE_PREFIX_PATH": str(prefix)}
            found["PKG_CONFIG_PATH"] = f"{prefix}/lib/pkgconfig"
        found |= self.base.variables(tools)
        own = self.base.interpreter.prefix
        if prefix and any(own.glob("lib/libpython3*.so.*")) and not (own / "conda-meta").exists():
            # The interpreter that builds would otherwise load the libpython of conda's.
            found["LD_LIBRARY_PATH"] = f"{own}/lib:{found['LD_LIBRARY_PATH']}"
        return found


def cython_output(tree: Path) -> list[Path]:
    files = set(sandbox.files.regular_files(tree))
    return [file for file in files if file.suffix in (".c", ".cpp") and file.with_suffix(".pyx") in files]


def metadata_of(wheel: Path) -> str:
    try:
        with zipfile.ZipFile(wheel) as archive:
            name = next((name for name in archive.namelist() if re.fullmatch(r"[^/]+\.dist-info/METADATA", name)), "")
            with archive.open(name) as file:
                return decode_text(file.read(MAX_METADATA_BYTES))
    except (zipfile.BadZipFile, KeyError, NotImplementedError, RuntimeError):
        return ""


def _is_wheel(filename: str) -> bool:
    try:
        return bool(parse_wheel_filename(filename))
    except InvalidWheelFilename:
        return False


def _failed(recipe: BuildRecipe, log: str) -> BuildFailed:
    kind = classify(log)
    kind = "build_error" if kind in ("other", "missing_data", "changed_api", "missing_module") else kind
    hint = "Builds are offline. Put what it downloads into the source." if kind == "needs_network" else ""
    message = f"{recipe.release or 'The project'} did not build from source."
    error = BuildFailed(failure(kind, message, log, where=recipe.release, hint=hint).problem)
    error.log = log
    return error
