"""Building a Java library: its declared JARs, then javac."""

import re
import shutil
from pathlib import Path

import msgspec
from msgspec.structs import replace

from toolrosella import sandbox
from toolrosella.adapters.java import layout, toolchain
from toolrosella.adapters.java.declared import BuildFiles
from toolrosella.adapters.java.generated import generate_sources
from toolrosella.adapters.java.jars import Jars, gather
from toolrosella.adapters.java.symbols import CompiledLibrary
from toolrosella.adapters.java.toolchain import Jdk
from toolrosella.adapters.programs.environment import programs_worker
from toolrosella.evidence.model import Environment
from toolrosella.packages.failures import failure
from toolrosella.packages.web import digest_of
from toolrosella.repository import about
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, Problem, StageError
from toolrosella.toolkit.folder import write_json
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.model import WorkerSpec
from toolrosella.toolkit.store import remove_tree

WORKER, PROGRAMS = "java", "java-programs"
GUEST, CLASSES = "java/guest", "java/classes"
OPTIONS = ("-Djava.awt.headless=true", "-Dfile.encoding=UTF-8", "-XX:-UsePerfData", "-XX:MaxRAMPercentage=60")
MAX_BUILT_BYTES = 256 << 20
_RESOURCES = re.compile(r"^(?:.*/)?src/main/resources/|^(?:src/)?(?:resources|res)/")
_ABSENT = re.compile(r"package [\w.]+ does not exist|cannot find symbol|cannot access")
_GET_IT = (
    "Set TOOLROSELLA_MAVEN to a Maven repository that has it, install your system's package of it, "
    "or put its JAR in the source's lib folder."
)


def build(context: Context, report: CodeReport, hints: Hints) -> Environment:
    remove_tree(home := context.toolkit.folder / "java")
    home.mkdir()
    return _built(context, report, hints)


def built_file(context: Context) -> Path:
    return context.toolkit.folder / "java" / "built.json"


def _built(context: Context, report: CodeReport, hints: Hints) -> Environment:
    files = list(about.source_files(context.toolkit.source))
    declared, jdk, jars = gather(context, report, hints, files)
    shutil.copytree(toolchain.compiled_guest(context, jdk), context.toolkit.folder / GUEST)
    built, problems = _compiled(context, jdk, report.library_files, jars)
    substitutes = [*jars.swaps, *(f"{each} could not be fetched, and was left out." for each in jars.absent)]
    substitutes += (f"Maven could not read the POM of {each}, so its dependencies may differ." for each in jars.unread)
    if built.errors:
        problem = _first_error(built, jars)
        # An error in a project's own code is not passed over, unless a substituted library may be the cause.
        is_own_error = problem.kind == "build_error" and not jars.swaps
        if not built.compiled or (is_own_error and any(file in files for file in layout.BUILD_FILES)):
            logs = [problem.log, *(f"{each.message} {each.hint}\n{each.log}".strip() for each in problems)]
            raise StageError(replace(problem, log="\n".join(logs)))
        problems.insert(0, problem)
        substitutes.append(f"Java files that do not compile are left out: {len(built.left_out)}.")
    _copy_resources(context, files, report, declared)
    write_json(built_file(context), built)
    hashes = {jar: digest_of(context.toolkit.folder / jar) for jar in jars.main + jars.test}
    write_json(context.toolkit.folder / "java.lock.json", {"jdk": jdk.version, "jars": hashes})
    return Environment(
        workers=_workers(context, jdk, report, hints, [CLASSES, *jars.main], bool(built.mains)),
        versions={"java": jdk.version} | jars.versions,
        notes=substitutes,
        substitutes=substitutes,
        problems=problems,
        tool_notes=[f"Not all of its JARs are the declared ones. {' '.join(jars.swaps)}"] if jars.swaps else [],
        test_libraries=jars.test,
        programs=[declared.main_class] if declared.main_class else [],
    )


def _compiled(context: Context, jdk: Jdk, files: list[str], jars: Jars) -> tuple[CompiledLibrary, list[Problem]]:
    built = _javac(context, jdk, files, jars.main)
    if not built.errors or not _ABSENT.search(built.errors[0]) or jars.missing:
        return built, []
    generated = context.toolkit.folder / "java" / "generated"
    problems = generate_sources(context, jdk, generated)
    more = [str(path) for path in sandbox.files.regular_files(generated)]
    return (_javac(context, jdk, files + more, jars.main) if more else built), problems


def _javac(context: Context, jdk: Jdk, files: list[str], jars: list[str]) -> CompiledLibrary:
    context.progress("environment", f"compiling {len(files)} Java files")
    toolkit, cwd = context.toolkit, toolchain.new_folder(context)
    (cwd / "classes").mkdir()
    plan = {"source": str(toolkit.source), "files": files, "output": "classes"}
    write_json(cwd / "plan.json", plan | {"classpath": [str(toolkit.folder / jar) for jar in (*jars, "none")]})
    command = [
        jdk.java,
        *toolchain.BRIEF,
        "-Xss16m",
        "-cp",
        str(toolkit.folder / GUEST),
        "toolrosella.Builder",
        "plan.json",
    ]
    outcome = toolchain.run(context, jdk, command, cwd)
    try:
        built = msgspec.json.decode(
            sandbox.files.read_inside([cwd], "built.json", MAX_BUILT_BYTES), type=CompiledLibrary
        )
    except (OSError, msgspec.MsgspecError) as error:
        raise failure(
            "build_error",
            "The Java compiler crashed.",
            outcome.stderr or str(error),
            hint="Set JAVA_HOME to another JDK.",
        ) from None
    remove_tree(toolkit.folder / CLASSES)
    shutil.move(cwd / "classes", toolkit.folder / CLASSES)
    return built


def _first_error(built: CompiledLibrary, jars: Jars) -> Problem:
    first, log = built.errors[0], "\n".join(built.errors[:10])
    if jars.missing and _ABSENT.search(first):
        names = ", ".join(map(str, jars.missing[:5]))
        log = "\n".join([*(f"{address} cannot be reached: {why}" for address, why in jars.unreachable.items()), log])
        return failure("missing_module", f"{names} could not be fetched, so: {first}", log, hint=_GET_IT).problem
    if "does not exist" in first:
        return failure(
            "missing_module", first, log, hint=f"Declare the library that has this package. {_GET_IT}"
        ).problem
    return failure("build_error", first, log, hint="Mend that line, or set JAVA_HOME to the JDK that it needs.").problem


def _copy_resources(context: Context, files: list[str], report: CodeReport, declared: BuildFiles) -> None:
    """Resource folders, and the files that lie among the sources."""
    named = {package: folder for package, folder in report.packages.items() if re.fullmatch(r"\w+(\.\w+)*", package)}
    packages = {folder: package.replace(".", "/") for package, folder in named.items()}
    for file in files:
        folder, _, name = file.rpartition("/")
        inside = (
            _RESOURCES.sub("", file) if _RESOURCES.search(file) else folder in packages and f"{packages[folder]}/{name}"
        )
        if not inside or file.endswith((".java", ".class")):
            continue
        target = context.toolkit.folder / CLASSES / inside
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(context.toolkit.source / file, target)
        if name.endswith(".properties") and declared.version:
            target.write_bytes(target.read_bytes().replace(b"${project.version}", declared.version.encode()))


def _workers(
    context: Context, jdk: Jdk, report: CodeReport, hints: Hints, classpath: list[str], has_programs: bool
) -> dict[str, WorkerSpec]:
    def portable(text: str) -> str:
        return text.replace(str(context.toolkit.folder), "{toolkit}")

    env = {name: portable(value) for name, value in (jdk.env | hints.env).items()}
    read = [portable(path) for path in jdk.read]
    roots = {".".join(package.split(".")[:2]) + "." for package in report.packages if package}
    worker = WorkerSpec(
        command=[portable(jdk.java), *OPTIONS, "-Xss16m", "-cp", f"{{toolkit}}/{GUEST}", "toolrosella.Worker"],
        env=env,
        read=read,
        config={"classpath": classpath},
        prefixes=[*sorted(roots), "java."],
        language="java",
    )
    return {WORKER: worker} | ({PROGRAMS: programs_worker(env=env, read=read, language="java")} if has_programs else {})
