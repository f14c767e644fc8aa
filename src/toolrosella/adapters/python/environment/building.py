"""Finding the recipe by which a source builds, and keeping the wheel for the next conversion of the same source."""

import re
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

import msgspec
from packaging.utils import parse_wheel_filename

from toolrosella import __version__, rules
from toolrosella.adapters.python.environment import interpreters, names, native
from toolrosella.adapters.python.environment.base import BasePython
from toolrosella.adapters.python.environment.declared import Declared, read_declared
from toolrosella.adapters.python.environment.job import BuildJob
from toolrosella.adapters.python.environment.releases import Release
from toolrosella.adapters.python.environment.resolution import Constraints, Resolver
from toolrosella.adapters.python.environment.wanted import Wanted, applicable, hinted, wish_for
from toolrosella.adapters.python.environment.wheels import (
    LEGACY_BACKEND,
    BuildFailed,
    BuildRecipe,
    WheelBuilder,
    cython_output,
)
from toolrosella.packages import sources
from toolrosella.packages.shared import FAILED_BUILDS, digest, made_once, seconds_left
from toolrosella.repository import patching
from toolrosella.repository.packaging.files import Files
from toolrosella.repository.packaging.requirements import parse
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import Problem, StageError
from toolrosella.toolkit.folder import write_json

MAX_TRIES = 5
FAILURE_LASTS = timedelta(days=7)
# Where these backends would ask git, whose history is not copied.
_VERSION_VARIABLES = (
    "SETUPTOOLS_SCM_PRETEND_VERSION",
    "PBR_VERSION",
    "PDM_BUILD_SCM_VERSION",
    "POETRY_DYNAMIC_VERSIONING_BYPASS",
    "UV_DYNAMIC_VERSIONING_BYPASS",
)


@dataclass(frozen=True)
class BuiltWheel:
    wheel: Path
    recipe: BuildRecipe

    @property
    def name(self) -> str:
        return parse_wheel_filename(self.wheel.name)[0]

    @property
    def version(self) -> str:
        return str(parse_wheel_filename(self.wheel.name)[1])


def build_project(job: BuildJob, base: BasePython, seconds: float) -> BuiltWheel:
    """Raises StageError if it does not build."""
    context = job.context
    variables = dict.fromkeys(_VERSION_VARIABLES, job.version or "0.0.0") | job.hints.env
    builder = WheelBuilder(context, base, context.toolkit.source, seconds)
    content_id = patching.content_id(context)
    return _cached(job, builder, content_id, BuildRecipe(folder=job.folder, variables=variables), job.declared)


def build_release(job: BuildJob, base: BasePython, release: Release, compile_native: bool) -> BuiltWheel | None:
    """A dependency that has no wheel. Nothing, if it has native code that is not worth compiling."""
    spec = f"{release.name}=={release.version}"
    if release.name in names.curated().desktop:
        return None
    content_id, tree = fetch_release(job.context, spec)
    if native.build_seconds(Files(tree)) > (native.BEARABLE_SECONDS if compile_native else 0):
        return None
    builder = WheelBuilder(job.context, base, tree, seconds_left(job.context) / 3)
    return _cached(job, builder, content_id, BuildRecipe(release=spec), read_declared(tree))


def fetch_release(context: Context, spec: str) -> tuple[str, Path]:
    """The content id and the unpacked files of a source archive on the index."""
    source = sources.identify(f"pypi:{spec}", context.scratch, cache=context.cache)
    tree = Path(tempfile.mkdtemp(prefix="release-", dir=context.scratch))
    source.place(tree)
    return source.info.content_id, tree


def _cached(
    job: BuildJob, builder: WheelBuilder, content_id: str, recipe: BuildRecipe, declared: Declared
) -> BuiltWheel:
    """The key holds all that can reach the build, so no source can leave a wheel for another."""
    context, base = job.context, builder.base
    inputs = (recipe, job.as_of, job.hints.build_packages, job.numpy_specifier(), context.sandbox)
    key = digest(__version__, content_id, str(base.interpreter.path), base.conda_versions, *inputs)
    lasting, passing = (place / FAILED_BUILDS / f"{key}.json" for place in (context.cache, context.scratch))
    for failed in (lasting, passing):
        with suppress(FileNotFoundError, msgspec.MsgspecError):
            if time.time() - failed.stat().st_mtime < FAILURE_LASTS.total_seconds():
                raise StageError(msgspec.json.decode(failed.read_bytes(), type=Problem))
    try:
        folder = made_once(context, context.cache / "wheels" / key, _Search(job, builder, recipe, declared).build_into)
    except BuildFailed as error:
        # Any other kind is the machine's, which may be mended at once.
        failed = lasting if error.problem.kind in ("build_error", "syntax") else passing
        failed.parent.mkdir(exist_ok=True)
        write_json(failed, error.problem)
        raise
    return BuiltWheel(
        next(folder.glob("*.whl")), msgspec.json.decode((folder / "recipe.json").read_bytes(), type=BuildRecipe)
    )


class _Search:
    """Builds, and after each failure adds the tools that the log or the backend asks for."""

    def __init__(self, job: BuildJob, builder: WheelBuilder, recipe: BuildRecipe, declared: Declared) -> None:
        self._job, self._builder, self._declared = job, builder, declared
        backend = declared.backend or LEGACY_BACKEND
        self._recipe = msgspec.structs.replace(recipe, backend=backend, backend_path=declared.backend_path)
        requirements = applicable(declared.build, interpreters.markers(builder.base.interpreter.minor))
        self._wishes = [wish_for(requirement, required=True) for requirement in requirements]
        if backend.startswith("setuptools"):
            self._wishes += [Wanted("setuptools", required=True), Wanted("wheel", required=True)]
        self._limits = list(job.hints.build_packages)
        self._wishes += [wish_for(requirement, required=True) for requirement in hinted(self._limits)]
        self._wishes += self._imported_by(Files(builder.tree, recipe.folder).text("setup.py"))
        self._has_asked = False

    def build_into(self, folder: Path) -> None:
        self._job.context.progress("environment", f"building {self._recipe.release or 'the project'}")
        for tries_left in reversed(range(MAX_TRIES)):
            recipe = self._with_tools()
            try:
                self._builder.build(recipe, folder)
                write_json(folder / "recipe.json", recipe)
                return
            except BuildFailed as error:
                if not tries_left or error.problem.kind == "timeout" or not self._learn(error.log, recipe):
                    raise

    def _with_tools(self) -> BuildRecipe:
        job = self._job
        terms = job.terms(self._builder.base.interpreter.minor)
        limited = {wish.name: wish.specifier for wish in map(wish_for, hinted(self._limits)) if wish.specifier}
        # An extension works with the NumPy that it was built against, and later ones.
        wishes = [
            replace(wish, specifier=job.numpy_specifier()) if str(wish) == "numpy" else wish for wish in self._wishes
        ]
        resolver = Resolver(
            job.context, job.catalog, Constraints(terms.minor, terms.as_of, [], limited, later=terms.later)
        )
        return msgspec.structs.replace(self._recipe, tools=resolver.resolve(wishes).pins)

    def _imported_by(self, setup_py: str) -> list[Wanted]:
        imported = set(re.findall(r"(?m)^(?:from|import) +(numpy|Cython|pybind11)\b", setup_py))
        return [Wanted(name.lower(), required=True) for name in sorted(imported)]

    def _learn(self, log: str, recipe: BuildRecipe) -> bool:
        cures = [cure for cure in rules.matching("python_environments", "build_tools", log) if cure not in self._limits]
        if not recipe.regenerates and any(f"{file.name}:" in log for file in cython_output(self._builder.tree)):
            self._recipe = msgspec.structs.replace(self._recipe, regenerates=True)
            self._wishes.append(Wanted("cython", required=True))
            return True
        known = [wish_for(requirement).name for requirement in self._declared.everything()]
        modules = re.findall(r"No module named '([\w.]+)'", log)
        found = [names.among(module, known) or names.guess(module) for module in modules] + cures
        have = {pin.name for pin in recipe.tools}
        if not self._has_asked and not cures and not set(filter(None, found)) - have:
            self._has_asked = True
            found += self._builder.further_tools(recipe)
        wishes = [wish_for(requirement, required=True) for requirement in map(parse, found) if requirement]
        self._wishes += wishes
        self._limits += cures
        is_cured = any(wish.name not in have for wish in wishes) or any("<" in cure for cure in cures)
        return is_cured or self._tries_a_bare_tag(log)

    def _tries_a_bare_tag(self, log: str) -> bool:
        """The build sees a tag such as v1.2, which a project that tags 1.2 may fail to read."""
        variables = self._recipe.variables
        if not variables or "TAG_PREFIX" in variables or not re.search(r"(?i)line \d+, in \w*version", log):
            return False
        self._recipe = msgspec.structs.replace(self._recipe, variables=variables | {"TAG_PREFIX": ""})
        return True
