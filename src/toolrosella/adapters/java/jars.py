"""The JARs that a Java repository is built and tested with, copied into its toolkit."""

import re
import shutil
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from toolrosella.adapters.java import engine, layout, settings, toolchain
from toolrosella.adapters.java.declared import BuildFiles, read_declared
from toolrosella.adapters.java.downloads import Downloads
from toolrosella.adapters.java.maven import Artifact
from toolrosella.adapters.java.resolver import JarResolver, Resolved
from toolrosella.adapters.java.toolchain import Jdk
from toolrosella.repository.about import read_text
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, StageError
from toolrosella.toolkit.hints import Hints

SYSTEM_JARS = Path("/usr/share/java")
_NOT_A_LIBRARY = re.compile(r"(?:^|/)(?:target|build|dist|gradle|resources|releases?)/|-(?:sources|javadoc)\.jar$")
_UNPACKED = "java/lib/unpacked.jar"
_PLATFORM = re.compile(r"(?:javax?|jdk|sun|com\.sun|org\.w3c|org\.xml)\.")
_COMMON_WORDS = frozenset({"apache", "commons", "github", "google", "core", "util", "utils", "common"})


@dataclass
class Jars:
    """Paths are relative to the toolkit, which must outlive the repositories that they came from."""

    main: list[str] = field(default_factory=list)
    test: list[str] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
    missing: list[Artifact] = field(default_factory=list)  # declared for the library itself
    unreachable: dict[str, str] = field(default_factory=dict)
    swaps: list[str] = field(default_factory=list)  # a sentence for each JAR that is not the declared one
    absent: list[Artifact] = field(default_factory=list)  # `missing`, and what those in `main` need in vain
    unread: list[Artifact] = field(default_factory=list)


def gather(context: Context, report: CodeReport, hints: Hints, files: list[str]) -> tuple[BuildFiles, Jdk, Jars]:
    source = context.toolkit.source
    shelves = Downloads(context, read_declared(source, files, lambda artifact: "").repositories)
    declared = read_declared(source, files, shelves.pom)
    jdk = toolchain.find_jdk(context, declared.java)
    wanted, needed, for_tests = _resolved(context, jdk, shelves, declared, hints)
    exact = {artifact: jar for artifact, jar in needed.jars.items() if artifact not in needed.swapped}
    stand_ins = {artifact: jar for artifact, jar in needed.jars.items() if artifact in needed.swapped}
    own = [f"source/{file}" for file in files if file.endswith(".jar") and not _NOT_A_LIBRARY.search(file)]
    own += loose_classes(context, files)
    in_main, direct = {each.key for each in needed.jars}, {each.key for each in wanted}
    jars = Jars(
        # The first JAR that has a class wins, so a stand-in never hides the repository's own copy.
        main=[*_copied(context, "lib", exact), *own, *_copied(context, "lib", stand_ins)],
        test=_copied(
            context, "test-lib", {each: jar for each, jar in for_tests.jars.items() if each.key not in in_main}
        ),
        versions={artifact.key: artifact.version for artifact in needed.jars},
        missing=[each for each in needed.missing if each.key in direct],
        unreachable=shelves.unreachable,
        swaps=[f"Used {taken} for {artifact}." for taken, artifact in needed.swapped.items()],
        absent=needed.missing,
        unread=needed.unread,
    )
    if settings.SYSTEM in settings.addresses():
        _add_from_system(context, report, jars)
    return declared, jdk, jars


def _resolved(
    context: Context, jdk: Jdk, shelves: Downloads, declared: BuildFiles, hints: Hints
) -> tuple[list[Artifact], Resolved, Resolved]:
    """What the library itself asks for, what it gets, and what its tests get."""

    def kept(artifacts: list[Artifact], *but: str) -> list[Artifact]:
        own = {module.artifact.key for module in declared.modules}
        undropped = (each for each in artifacts if {each.key, each.name}.isdisjoint([*hints.drop, *own]))
        return [each for each in undropped if each.scope not in ("system", *but)]

    if not declared.dependencies and not any("<dependency>" in module.text for module in declared.modules):
        return [], Resolved(), Resolved()
    try:
        libraries = engine.libraries(context, shelves)
    except StageError as error:
        if error.problem.kind != "index_unreachable":
            raise
        shelves.unreachable["conda-forge, for Maven itself,"] = "install Maven 3"
        wanted = kept(declared.dependencies, "test")
        return wanted, Resolved(missing=wanted), Resolved()
    context.progress("environment", "resolving the dependencies with Maven")
    with engine.started(context, jdk, libraries) as maven:
        resolver = JarResolver(maven, shelves, declared)
        wanted, with_tests = kept(resolver.wanted, "test"), kept(resolver.wanted)
        needed = resolver.resolve(wanted)
        try:
            return wanted, needed, needed if wanted == with_tests else resolver.resolve(with_tests)
        except StageError as error:
            if error.problem.kind != "unresolvable":
                raise
            return wanted, needed, Resolved()  # the library is still served, and tests may do with the stand-ins


def loose_classes(context: Context, files: list[str]) -> list[str]:
    """A library that was unpacked into the repository, as a JAR again. What has its source here is compiled anew."""
    sources = {PurePosixPath(file).stem for file in files if file.endswith(".java")}
    classes = [PurePosixPath(file) for file in files if file.endswith(".class") and not _NOT_A_LIBRARY.search(file)]
    folders = {each.parent for each in classes if each.stem.partition("$")[0] not in sources}
    folders -= {PurePosixPath(file).parent for file in files if file.endswith(".java")}
    if not (classes := [each for each in classes if each.parent in folders]):
        return []
    (path := context.toolkit.folder / _UNPACKED).parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as jar:
        for each in classes:
            jar.writestr(zipfile.ZipInfo(str(each)), (context.toolkit.source / each).read_bytes())
    return [_UNPACKED]


def packages_in(jars: Iterable[Path]) -> set[str]:
    packages: set[str] = set()
    for path in jars:
        with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as jar:
            packages |= {name.rpartition("/")[0] for name in jar.namelist() if name.endswith(".class")}
    return {package.replace("/", ".") for package in packages}


def _copied(context: Context, folder: str, jars: dict[Artifact, Path]) -> list[str]:
    def name(artifact: Artifact) -> str:
        return "-".join(filter(None, (artifact.group, artifact.name, artifact.version, artifact.classifier)))

    return [_copy(context, jar, f"java/{folder}/{name(artifact)}.jar") for artifact, jar in jars.items()]


def _copy(context: Context, jar: Path, name: str) -> str:
    (context.toolkit.folder / name).parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(jar, context.toolkit.folder / name)
    return name


def _add_from_system(context: Context, report: CodeReport, jars: Jars) -> None:
    """For imports that nothing provides yet, whether their library is undeclared or could not be fetched."""
    present = set(report.packages) | packages_in(context.toolkit.folder / jar for jar in jars.main)
    for package in sorted(_imports(context, report.library_files)):
        if package not in present and (jar := _system_jar(package)):
            jars.main.append(_copy(context, jar, f"java/lib/{jar.name}"))
            jars.swaps.append(f"Used this system's {jar.name} for the package {package}.")
            present |= packages_in([jar])
    present |= packages_in(context.toolkit.folder / jar for jar in jars.test)
    for package in sorted(_imports(context, report.helper_files)):
        if package not in present and (jar := _system_jar(package)):
            jars.test.append(_copy(context, jar, f"java/test-lib/{jar.name}"))
            present |= packages_in([jar])


def _imports(context: Context, files: list[str]) -> set[str]:
    texts = (read_text(context.toolkit.source, file, 50_000) for file in files)
    return {
        package for text in texts for package in layout.imported_packages(text) if not _PLATFORM.match(f"{package}.")
    }


def _system_jar(package: str) -> Path | None:
    """Only JARs whose names share a word with the package are opened. The smallest bundles the least else."""
    words = [word for word in package.lower().split(".") if len(word) > 3 and word not in _COMMON_WORDS]
    likely = {
        jar.resolve()
        for jar in SYSTEM_JARS.glob("*.jar")
        if jar.is_file() and any(word in jar.name.lower() for word in words)
    }
    return min(
        (jar for jar in likely if package in packages_in([jar])), key=lambda jar: jar.stat().st_size, default=None
    )
