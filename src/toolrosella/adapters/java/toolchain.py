"""A JDK, the machine's or conda-forge's, and our guest compiled for it."""

import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from toolrosella import sandbox
from toolrosella.packages import conda
from toolrosella.packages.failures import failure
from toolrosella.packages.shared import digest, made_once
from toolrosella.repository.about import read_text
from toolrosella.sandbox.environment import SYSTEM_PATH
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.folder import PACKAGE
from toolrosella.toolkit.model import WorkerSpec

OLDEST = 17  # that the guest runs on
GUEST_SOURCES = PACKAGE / "guests" / "java"
# For work that ends too soon to repay the optimising compiler.
BRIEF = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData")


@dataclass(frozen=True)
class Jdk:
    home: Path
    version: str

    @property
    def java(self) -> str:
        return str(self.home / "bin" / "java")

    @property
    def env(self) -> dict[str, str]:
        return {"JAVA_HOME": str(self.home), "PATH": f"{self.home}/bin:{SYSTEM_PATH}"}

    @property
    def read(self) -> list[str]:
        # conda-forge's JDK links to libraries in the prefix above it.
        return [str(next((above for above in self.home.parents if (above / "conda-meta").is_dir()), self.home))]


def find_jdk(context: Context, oldest: int) -> Jdk:
    wanted = max(oldest, OLDEST)
    return _on_machine(wanted) or _from_conda(context, wanted)


def _on_machine(oldest: int) -> Jdk | None:
    javac = shutil.which("javac")
    named = [os.environ.get("JAVA_HOME"), javac and Path(javac).resolve().parent.parent]
    installed = [*Path("/usr/lib/jvm").glob("*"), *Path("/Library/Java/JavaVirtualMachines").glob("*/Contents/Home")]
    for home in [*map(Path, filter(None, named)), *sorted(installed)]:
        if (jdk := _jdk_at(home.resolve())) and int(jdk.version.partition(".")[0]) >= oldest:
            return jdk
    return None


def _from_conda(context: Context, oldest: int) -> Jdk:
    prefix = context.toolkit.folder / "jdk"
    conda.install(context, prefix, [f"openjdk>={oldest}"])
    if not (jdk := _jdk_at(prefix / "lib" / "jvm") or _jdk_at(prefix)):
        raise failure("other", "conda-forge's openjdk holds no compiler.", hint="Install a JDK and set JAVA_HOME.")
    return jdk


def _jdk_at(home: Path) -> Jdk | None:
    version = re.search(r'JAVA_VERSION="(\d+[\d.]*)', read_text(home, "release"))
    return Jdk(home, version[1]) if version and (home / "bin" / "javac").exists() else None


def compiled_guest(context: Context, jdk: Jdk) -> Path:
    return compiled(context, jdk, sorted(GUEST_SOURCES.glob("*.java")))


def compiled(context: Context, jdk: Jdk, sources: list[Path], jars: Sequence[Path] = ()) -> Path:
    """A folder of our own classes in the cache."""
    classpath = ["-proc:none", "-cp", ":".join(map(str, jars))] if jars else []

    def compile_into(folder: Path) -> None:
        context.progress("environment", "compiling the Java worker")
        # Joining strings by invokedynamic would double the time of the worker's first call.
        options = ["--release", str(OLDEST), "-encoding", "UTF-8", "-nowarn", "-XDstringConcat=inline"]
        command = [str(jdk.home / "bin" / "javac"), *(f"-J{flag}" for flag in BRIEF), *options, "-d", "classes"]
        cwd = new_folder(context)
        outcome = run(context, jdk, [*command, *classpath, *sources], cwd, read=[GUEST_SOURCES, *jars])
        if outcome.code:
            raise failure(
                "build_error", f"The JDK in {jdk.home} does not work.", outcome.stderr, hint="Set JAVA_HOME to another."
            )
        shutil.move(cwd / "classes", folder / "classes")

    key = digest([source.read_text() for source in sources], classpath)
    return made_once(context, context.cache / "java" / key, compile_into) / "classes"


def new_folder(context: Context) -> Path:
    return Path(tempfile.mkdtemp(prefix="java-", dir=context.scratch))


def run(
    context: Context,
    jdk: Jdk,
    command: Sequence[str | Path],
    cwd: Path,
    read: Sequence[Path] = (),
    network: bool = False,
) -> sandbox.Completed:
    """A step of the build, which may write only `cwd`."""
    spec = WorkerSpec(command=[], env=jdk.env, read=jdk.read)
    confinement = sandbox.for_conversion(context, spec, cwd, None, read=read, network=network, secrets=(), home=None)
    outcome = sandbox.run(command, confinement)
    if outcome.stopped:
        message = f"The Java build was stopped at {confinement.limits.explain(outcome.stopped)}."
        raise failure("timeout" if outcome.stopped == "seconds" else "resources", message)
    return outcome
