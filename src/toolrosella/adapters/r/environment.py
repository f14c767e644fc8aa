"""Building an R package, and the packages that it needs."""

import re
import shutil
from pathlib import Path

from toolrosella import sandbox
from toolrosella.adapters.programs.environment import programs_worker
from toolrosella.adapters.r import functions, toolchain
from toolrosella.adapters.r.cran import Index, SourcePackage
from toolrosella.adapters.r.description import description, numbers_of, oldest_r
from toolrosella.adapters.r.toolchain import Toolchain
from toolrosella.evidence.model import Environment
from toolrosella.packages import conda
from toolrosella.packages.failures import classify, failure
from toolrosella.packages.shared import digest
from toolrosella.repository import patching
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, FailureKind, Problem, StageError
from toolrosella.toolkit.folder import write_json
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.model import WorkerSpec
from toolrosella.toolkit.store import remove_tree

WORKER, SCRIPTS = "r", "r-scripts"
GUEST = "{package}/guests/r"
_BY_NAME = re.compile(r"r-([a-z][a-z0-9.]*)")
_FIRST_ERROR = re.compile(r"(?m)^.*(?:\berror:|\bError\b|undefined (?:reference|symbol)|cannot find -l|^ERROR\b).*")
_IN_THE_CODE = re.compile(r":\d+:\d+: (?:error: expected|unexpected)")
_TOO_OLD = re.compile(
    r"(?:namespace|package) .([\w.]+). (\S+) (?:is being loaded|was found), but >= ?(\S+) is required"
)
_MISSING_HINT = 'Set TOOLROSELLA_CRAN to a repository that has it, or name its conda-forge package: conda = ["NAME"].'


def build(context: Context, report: CodeReport, hints: Hints) -> Environment:
    is_published = context.source.kind == "conda"
    required = [] if is_published else report.dependencies
    optional = [name for name in report.optional_dependencies if name not in hints.drop]
    optional += [named[1] for spec in hints.conda if (named := _BY_NAME.fullmatch(spec))]
    optional += [name.removeprefix("r-") for name in hints.together_with]
    specs = [spec for spec in hints.conda if not _BY_NAME.fullmatch(spec)]
    specs += [published_spec(context)] if is_published else []
    folder = report.project
    oldest = oldest_r(description(context.toolkit.source, folder or ""))
    own = None if specs or hints.as_of else toolchain.on_machine(context, required + optional, oldest)
    if own:
        try:
            return _completed(context, report, hints, own, [], ["Used this machine's R and its packages."])
        except StageError as error:
            if _IN_THE_CODE.search(error.problem.message):
                raise
            # Its compilers or libraries may be missing, or its packages too old.
            context.progress("environment", f"this machine's R failed ({error.problem.message}); trying conda-forge's")
    as_of = "" if hints.as_of == "today" else hints.as_of
    index = Index(context)
    try:
        r, releases = _gathered(context, index, required + optional, specs, as_of, oldest)
    except StageError as error:
        if not optional or error.problem.kind != "unresolvable":
            raise
        r, releases = _gathered(context, index, required, specs, as_of, oldest)
    present = {*r.versions, *(release.name.lower() for release in releases)}
    if lacking := [name for name in required if name.lower() not in present]:
        raise _unavailable(lacking, index, r.versions["r"])
    notes = [
        f"The R package {name} could not be had, so it is left out." for name in optional if name.lower() not in present
    ]
    return _completed(context, report, hints, r, [(release, index) for release in releases], notes)


def published_spec(context: Context) -> str:
    """What a `conda:` source names."""
    return context.source.spec.removeprefix("conda:")


def _gathered(
    context: Context, index: Index, names: list[str], specs: list[str], as_of: str, oldest: tuple[int, ...]
) -> tuple[Toolchain, list[SourcePackage]]:
    """R with all that conda-forge has, and the rest as source packages, each after those that it needs."""
    while True:
        r = toolchain.from_conda(context, names, specs, as_of, oldest)
        lacking = [name for name in names if name.lower() not in r.versions]
        releases = [release for name in lacking if (release := index.find(name, numbers_of(r.versions["r"])))]
        more = [name for release in releases for name in release.needs if name not in names]
        if not more:
            return r, _in_order(releases)
        names = list(dict.fromkeys(names + more))


def _in_order(releases: list[SourcePackage]) -> list[SourcePackage]:
    waiting, ordered = {release.name: release for release in releases}, []
    while waiting:
        ready = next((each for each in waiting.values() if waiting.keys().isdisjoint(each.needs)), None)
        ordered.append(waiting.pop(ready.name if ready else next(iter(waiting))))
    return ordered


def _unavailable(names: list[str], index: Index, r: str) -> StageError:
    message = f"The R package {', '.join(names)} is not on conda-forge, and "
    if index.unreachable:
        log = "\n".join(index.unreachable)
        return failure(
            "index_unreachable", f"{message}CRAN or Bioconductor cannot be reached.", log, hint=_MISSING_HINT
        )
    return failure("unresolvable", f"{message}neither CRAN nor Bioconductor has it for R {r}.", hint=_MISSING_HINT)


def _completed(
    context: Context,
    report: CodeReport,
    hints: Hints,
    r: Toolchain,
    releases: list[tuple[SourcePackage, Index]],
    notes: list[str],
) -> Environment:
    def portable(text: str) -> str:
        return text.replace(str(context.toolkit.folder), "{toolkit}")

    env = r.env | {"R_LIBS": ":".join([str(_library(context)), *r.libraries]), "R_LIBS_USER": "NULL"} | hints.env
    env = {name: portable(value) for name, value in env.items()}
    spec = WorkerSpec(command=[portable(str(r.folder / "R"))], env=env, read=r.read)
    problems = _fill_library(context, report, spec, r, releases)
    versions = r.versions | {release.name.lower(): release.version for release, _ in releases}
    write_json(context.toolkit.folder / "r-packages.lock.json", versions)
    rscript = portable(str(r.folder / "Rscript"))
    workers = {}
    if report.distribution and (not report.library_files or (_library(context) / report.distribution).is_dir()):
        workers[WORKER] = WorkerSpec(
            command=[rscript, "--vanilla", f"{GUEST}/boot.R", "worker"],
            # The package is compiled already, and compiling the guest would cost more than it saves.
            env={"R_ENABLE_JIT": "0"} | env,
            read=[*r.read, GUEST],
            config={"package": report.distribution},
            prefixes=[f"{name}::" for name in (report.distribution, "stats", "base", "graphics", "utils", "methods")],
            language="r",
        )
    if report.entry_points:
        workers[SCRIPTS] = programs_worker(env=env, read=r.read, language="r")
    named = {"R" if name == "r" else f"r-{name}": version for name, version in versions.items()}
    return Environment(workers=workers, versions=named, notes=notes, problems=problems, interpreter=rscript)


def _library(context: Context) -> Path:
    return context.toolkit.folder / "r-library"


def _fill_library(
    context: Context, report: CodeReport, spec: WorkerSpec, r: Toolchain, releases: list[tuple[SourcePackage, Index]]
) -> list[Problem]:
    """Install the source packages and then the repository's own, unless that was done for this R already."""
    marker = context.toolkit.folder / "r-library.built"
    needed = [r.versions.get(name.lower()) for name in ("r", *report.dependencies)]
    stamp = digest(patching.content_id(context), report.project, spec, needed, [each.url for each, _ in releases])
    if marker.exists() and marker.read_text() == stamp:
        return []
    marker.unlink(missing_ok=True)
    remove_tree(_library(context))
    _library(context).mkdir()
    problems = []
    for release, index in releases:
        try:
            _install(context, spec, release.name, index.download(release), "")
        except StageError as error:
            problems.append(error.problem)
    if report.library_files:
        problems += _install_functions(context, report, spec)
    elif report.distribution and context.source.kind != "conda":
        try:
            _install(context, spec, report.distribution, context.toolkit.source, report.project)
        except StageError as error:
            is_consequence = problems and "not available for package" in error.problem.message
            raise StageError(problems[0] if is_consequence else error.problem) from None
    marker.write_text(stamp)
    return problems


def _install_functions(context: Context, report: CodeReport, spec: WorkerSpec) -> list[Problem]:
    """If that fails, the scripts are still served."""
    remove_tree(folder := context.toolkit.folder / functions.FOLDER)
    functions.write_package(context.toolkit.source, report.library_files, report.distribution, folder)
    try:
        _install(context, spec, report.distribution, folder, "")
    except StageError as error:
        remove_tree(_library(context) / report.distribution)
        return [error.problem]
    return []


def _install(context: Context, spec: WorkerSpec, name: str, origin: Path, folder: str) -> None:
    """`origin` is an archive, or a repository with the package in `folder`."""
    context.progress("environment", f"building the R package {name}")
    cwd = context.scratch / "r-build"
    remove_tree(cwd)
    cwd.mkdir()
    # A build writes beside the sources, and may reach up from a subfolder.
    package = Path(shutil.copytree(origin, cwd / "source", symlinks=True), folder) if origin.is_dir() else origin
    options = ["--no-multiarch", "--preclean", "--no-lock", "--no-staged-install", f"--library={_library(context)}"]
    confinement = sandbox.for_conversion(
        context,
        spec,
        cwd,
        None,
        read=(origin,),
        write=(_library(context),),
        env={"MAKEFLAGS": f"-j{context.cores}"},
        network=False,
        secrets=(),
    )
    outcome = sandbox.run(
        [*sandbox.command_of(context.toolkit, spec), "CMD", "INSTALL", *options, package], confinement
    )
    remove_tree(cwd)
    if outcome.stopped:
        kind: FailureKind = "timeout" if outcome.stopped == "seconds" else "resources"
        raise failure(kind, f"Building {name} was stopped at {confinement.limits.explain(outcome.stopped)}.")
    if outcome.code:
        raise _build_failure(name, f"{outcome.stdout}\n{outcome.stderr}".replace(f"{cwd}/source/", ""))


def _build_failure(name: str, log: str) -> StageError:
    first = _FIRST_ERROR.search(log)
    excerpt = log[first.start() :].strip().split("\n")[:10] if first else log.strip().split("\n")[-10:]
    # R puts the cause of an error on the line after "Error in f() :".
    headline = " ".join(excerpt[:2] if excerpt[0].rstrip().endswith(":") else excerpt[:1])
    if old := _TOO_OLD.search(headline):
        message = f"{name} needs {old[1]} {old[3]} or newer, and only {old[2]} could be had."
        hint = "Convert an earlier version of it, as SOURCE@TAG, or install its dependencies in this machine's R."
        return failure("unresolvable", message, "\n".join(excerpt), hint=hint)
    kind = classify("\n".join(excerpt))
    return failure(
        kind if kind in ("system_library", "missing_module", "resources", "needs_network") else "build_error",
        f"The R package {name} did not build: {' '.join(headline.split())[:300]}",
        "\n".join(excerpt),
        hint='Mend that, or name what the build lacks from conda-forge in a hints file: conda = ["NAME"].',
    )


def fetch(context: Context) -> None:
    """Install the package, and take its installed folder as the source."""
    if not context.source.key.startswith("conda:r-"):
        return
    name = published_spec(context).partition("=")[0]
    toolchain.from_conda(context, [], [published_spec(context)], "")
    prefix = toolchain.prefix_of(context)
    files = (Path(file) for file in conda.files_of(prefix, name))
    folders = [file.parent for file in files if file.name == "DESCRIPTION" and file.parent.parent.name == "library"]
    if len(folders) != 1:
        raise failure("source", f"{name} is not one R package.", hint="Name one, such as conda:r-mass.")
    ignored = shutil.ignore_patterns("libs", "include", "*.rdb", "*.pdf", "*.html")
    shutil.copytree(prefix / folders[0], context.toolkit.source, symlinks=True, ignore=ignored, dirs_exist_ok=True)
