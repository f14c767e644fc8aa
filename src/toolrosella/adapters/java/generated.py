"""Running a project's own Maven or Gradle build, for the sources that it generates."""

import re
import shutil
from pathlib import Path
from xml.sax.saxutils import escape

from toolrosella import sandbox
from toolrosella.adapters.java import settings, toolchain
from toolrosella.adapters.java.toolchain import Jdk
from toolrosella.packages import conda, repositories
from toolrosella.packages.failures import telling_lines
from toolrosella.packages.indexes import without_credentials
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import Problem, StageError

_GENERATED = re.compile(r"(?:^|/)(?:target/generated-sources|build/generated[\w-]*)/(?!.*/test/).*\.java$")
_SETTINGS = "<settings><mirrors><mirror><id>only</id><mirrorOf>*</mirrorOf><url>{}</url></mirror></mirrors></settings>"


def generate_sources(context: Context, jdk: Jdk, into: Path) -> list[Problem]:
    """Put them under `into`. The build's plugins are foreign code, so they get the network only with --network."""
    source, cwd = context.toolkit.source, toolchain.new_folder(context)
    if (source / "pom.xml").exists():
        tool, plan = "Maven", _maven
    elif any(source.glob("build.gradle*")):
        tool, plan = "Gradle", _gradle
    else:
        return []
    try:
        command, read = plan(context, cwd)
    except StageError as error:
        return [error.problem]
    if not command:
        message = f"If {tool} generates some of the sources, it needs the network to do so."
        return [
            Problem(stage="environment", kind="needs_network", message=message, hint="Convert again with --network.")
        ]
    context.progress("environment", f"running {tool} for generated sources")
    project = Path(shutil.copytree(source, cwd / "project", symlinks=True))
    outcome = toolchain.run(context, jdk, command, cwd, read, context.network)
    for path in sandbox.files.regular_files(project):
        if _GENERATED.search(name := path.relative_to(project).as_posix()):
            (into / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, into / name)
    log = telling_lines(outcome.stdout + outcome.stderr)
    return (
        [Problem(stage="environment", kind="build_error", message=f"{tool} failed.", log=log)] if outcome.code else []
    )


def _maven(context: Context, cwd: Path) -> tuple[list[str], list[Path]]:
    addresses = settings.addresses()
    remote = [address for address in addresses if not repositories.local_path(address)]
    local = [path for address in addresses if (path := repositories.local_path(address)) and path.is_dir()]
    if not (remote and context.network) and not local:
        return [], []
    mirror = without_credentials(remote[0]) if remote and context.network else local[-1].as_uri()
    (cwd / "settings.xml").write_text("<settings/>" if mirror == settings.CENTRAL else _SETTINGS.format(escape(mirror)))
    program, home = _program(context, "mvn", "maven")
    options = ["--batch-mode", "--quiet", "--settings", "settings.xml", f"-Dmaven.repo.local={cwd}/repository"]
    return [program, *options, "--file", "project/pom.xml", "process-sources"], [home, *local]


def _gradle(context: Context, cwd: Path) -> tuple[list[str], list[Path]]:
    if not context.network:
        return [], []
    options = ["--no-daemon", "--gradle-user-home", f"{cwd}/gradle", "--project-dir", "project", "classes"]
    if (context.toolkit.source / "gradle/wrapper/gradle-wrapper.jar").exists():
        return ["sh", "project/gradlew", *options], []
    program, home = _program(context, "gradle", "gradle")
    return [program, *options], [home]


def _program(context: Context, name: str, package: str) -> tuple[str, Path]:
    """Its path, and the folder that it is installed in."""
    if found := shutil.which(name):
        return str(Path(found).resolve()), Path(found).resolve().parent.parent
    prefix = conda.shared(context, [package])
    return str(prefix / "bin" / name), prefix
