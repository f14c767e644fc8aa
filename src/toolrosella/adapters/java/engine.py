"""Maven's own resolver, in the sandbox and offline. `guest/maven/Resolve.java` describes the messages."""

import base64
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from toolrosella import sandbox
from toolrosella.adapters.java import toolchain
from toolrosella.adapters.java.downloads import Downloads
from toolrosella.adapters.java.maven import Artifact
from toolrosella.adapters.java.toolchain import Jdk
from toolrosella.packages import conda
from toolrosella.packages.failures import failure
from toolrosella.packages.shared import digest, made_once, seconds_left
from toolrosella.packages.sources.unpack import unpack
from toolrosella.text import clean
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.model import WorkerSpec

_SOURCE = toolchain.GUEST_SOURCES / "maven" / "Resolve.java"
_DISTRIBUTION = Artifact("org.apache.maven", "apache-maven", "3.9.9", classifier="bin")
_LONGEST_LINE = 1 << 20
Answer = dict[str, list[Artifact]]  # by the kind of message


@dataclass
class Engine:
    _requests: IO[bytes]
    _replies: IO[bytes]
    _context: Context
    _log: Path

    def ask(self, messages: Iterable[tuple[str, Artifact]], serve: Callable[[str], bytes]) -> Answer:
        """`serve` gives the content of a path in a repository, or nothing."""
        answer: Answer = defaultdict(list)
        self._send(b"\n".join(_line(kind, artifact) for kind, artifact in messages))
        while True:
            match self._replies.readline(_LONGEST_LINE).decode(errors="replace").rstrip("\n").split("\t"):
                case ["end"]:
                    return answer
                case ["get", path]:
                    self._send(base64.b64encode(serve(path)))
                case ["fault", reason]:
                    raise failure("unresolvable", f"Maven: {clean(reason, 400)}", hint='Hint drop = ["GROUP:NAME"].')
                case [kind, group, name, version, scope, classifier, suffix, excluded]:
                    exclusions = frozenset(excluded.split())
                    answer[kind].append(
                        Artifact(group, name, version, scope, classifier, suffix, exclusions=exclusions)
                    )
                case _:
                    seconds_left(self._context)
                    log = self._log.read_text(errors="replace")
                    raise failure("build_error", "Maven's resolver stopped.", log, hint="Check the project's POMs.")

    def _send(self, line: bytes) -> None:
        with suppress(BrokenPipeError):  # its end is noticed at the next reading
            self._requests.write(line + b"\n")
            self._requests.flush()


def libraries(context: Context, shelves: Downloads) -> list[Path]:
    """The JARs of a Maven 3: the machine's, that in the user's own Maven repositories, or conda-forge's."""
    if found := _libraries_of(shutil.which("mvn")):
        return found
    if archive := shelves.file(_DISTRIBUTION, "zip"):
        folder = context.cache / "maven" / digest("unpacked", str(archive))
        made_once(context, folder, lambda into: unpack(archive, into / "maven", context.scratch, "maven.zip"))
        if found := _libraries_of(folder / "maven/bin/mvn"):
            return found
    return _libraries_of(conda.shared(context, ["maven>=3.6,<4"]) / "bin/mvn")


@contextmanager
def started(context: Context, jdk: Jdk, jars: list[Path]) -> Iterator[Engine]:
    classes, cwd = toolchain.compiled(context, jdk, [_SOURCE], jars), toolchain.new_folder(context)
    spec = WorkerSpec(command=[], env=jdk.env, read=jdk.read)
    terms = sandbox.for_conversion(
        context, spec, cwd, None, read=(classes, *jars), network=False, secrets=(), home=None
    )
    command = [jdk.java, *toolchain.BRIEF, "-cp", ":".join(map(str, [classes, *jars])), "Resolve"]
    with (log := cwd.with_suffix(".log")).open("wb") as errors:
        process = sandbox.start(command, terms, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors)
    with suppress(BrokenPipeError), process.popen as pipes:
        try:
            assert pipes.stdin and pipes.stdout
            yield Engine(pipes.stdin, pipes.stdout, context, log)
        finally:
            process.kill()


def _libraries_of(program: str | Path | None) -> list[Path]:
    homes = [Path(program).resolve().parent.parent] if program else []
    # Homebrew's program is a script that starts the one under libexec.
    folders = (home / folder for home in homes for folder in ("lib", "libexec/lib"))
    fitting = (folder for folder in folders if any(folder.glob("maven-resolver-provider-3*.jar")))
    return sorted({jar.resolve() for folder in fitting for jar in folder.glob("*.jar") if jar.is_file()})


def _line(kind: str, its: Artifact) -> bytes:
    suffix = "jar" if its.type in ("", "bundle", "test-jar") else its.type
    fields = (
        kind,
        its.group,
        its.name,
        its.version,
        its.scope,
        its.classifier,
        suffix,
        " ".join(sorted(its.exclusions)),
    )
    return "\t".join(" ".join(field.split()) for field in fields).encode(errors="replace")
