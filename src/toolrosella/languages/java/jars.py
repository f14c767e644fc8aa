"""The JARs that a Java repository is built and tested with, copied into its toolkit."""

import re
import shutil
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from toolrosella.languages.about import read_text
from toolrosella.languages.java import layout, resolver
from toolrosella.languages.java.declared import Declared, read_declared
from toolrosella.languages.java.maven import Artifact
from toolrosella.toolkit.findings import CodeReport
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.site import Site

SYSTEM_JARS = Path("/usr/share/java")
_NOT_A_LIBRARY = re.compile(r"(?:^|/)(?:target|build|dist|gradle|resources|releases?)/|-(?:sources|javadoc)\.jar$")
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
    notes: list[str] = field(default_factory=list)


def gather(site: Site, report: CodeReport, hints: Hints, files: list[str]) -> tuple[Declared, Jars]:
    source = site.toolkit.source
    finder = resolver.Resolver(site, read_declared(source, files, lambda artifact: "").repositories)
    declared = read_declared(source, files, finder.pom)
    wanted = [each for each in declared.dependencies if each.scope != "system"]
    wanted = [each for each in wanted if {each.key, each.name}.isdisjoint(hints.drop)]
    have = set(declared.modules)
    needed = finder.resolve([each for each in wanted if each.scope != "test"], have)
    for_tests = finder.resolve([each for each in wanted if each.scope == "test"], have)
    jars = Jars(
        main=_copied(site, "lib", needed.jars),
        test=_copied(site, "test-lib", for_tests.jars),
        versions={artifact.key: artifact.version for artifact in needed.jars},
        missing=[each for each in needed.missing if each in wanted],
        unreachable=finder.unreachable,
        notes=needed.notes,
    )
    jars.main += [f"source/{file}" for file in files if file.endswith(".jar") and not _NOT_A_LIBRARY.search(file)]
    if resolver.SYSTEM in resolver.addresses():
        _add_from_system(site, report, jars)
    return declared, jars


def packages_in(jars: Iterable[Path]) -> set[str]:
    packages: set[str] = set()
    for path in jars:
        with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as jar:
            packages |= {name.rpartition("/")[0] for name in jar.namelist() if name.endswith(".class")}
    return {package.replace("/", ".") for package in packages}


def _copied(site: Site, folder: str, jars: dict[Artifact, Path]) -> list[str]:
    def name(artifact: Artifact) -> str:
        return "-".join(filter(None, (artifact.group, artifact.name, artifact.version, artifact.classifier)))

    return [_copy(site, jar, f"java/{folder}/{name(artifact)}.jar") for artifact, jar in jars.items()]


def _copy(site: Site, jar: Path, name: str) -> str:
    (site.toolkit.folder / name).parent.mkdir(exist_ok=True)
    shutil.copyfile(jar, site.toolkit.folder / name)
    return name


def _add_from_system(site: Site, report: CodeReport, jars: Jars) -> None:
    """For imports that nothing provides yet, whether their library is undeclared or could not be fetched."""
    present = set(report.packages) | packages_in(site.toolkit.folder / jar for jar in jars.main)
    for package in sorted(_imports(site, report.details["main"])):
        if package not in present and (jar := _system_jar(package)):
            jars.main.append(_copy(site, jar, f"java/lib/{jar.name}"))
            jars.notes.append(f"Used this system's {jar.name} for the package {package}.")
            present |= packages_in([jar])
    present |= packages_in(site.toolkit.folder / jar for jar in jars.test)
    for package in sorted(_imports(site, report.details["side"])):
        if package not in present and (jar := _system_jar(package)):
            jars.test.append(_copy(site, jar, f"java/test-lib/{jar.name}"))
            present |= packages_in([jar])


def _imports(site: Site, files: list[str]) -> set[str]:
    texts = (read_text(site.toolkit.source, file, 50_000) for file in files)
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
