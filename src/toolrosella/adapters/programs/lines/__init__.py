"""Find the command lines that a repository shows."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatch

from toolrosella.adapters.programs.lines.documents import read_document
from toolrosella.adapters.programs.lines.python_tests import read_python_test
from toolrosella.adapters.programs.lines.recipes import read_ctest, read_makefile, read_workflow
from toolrosella.adapters.programs.lines.shell import Command, read_shell
from toolrosella.evidence.program import Program
from toolrosella.repository import roles
from toolrosella.repository.files import RepositoryFiles
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.model import EvidenceKind

MAX_FILES = 600
SHELL_LANGUAGES = frozenset({"shell", "sh", "bash", "console", "native"})

_DOCUMENT = re.compile(
    r"(?i).*\.(?:md|markdown|rst|adoc|[1-8])|(?:.*/)?(?:readme|usage|manual|tutorial)[^/.]*(?:\.txt)?|docs?/.*\.txt"
)
_SCRIPT = re.compile(r".*\.(?:sh|bash|bats|slurm|sbatch|pbs)")
_WORKFLOW = re.compile(r"(?:\.github/workflows/.*|\.travis|\.gitlab-ci|\.circleci/config)\.ya?ml")
_MAKEFILE = re.compile(r"(?:.*/)?(?:GNUm|M|m)akefile")
_ORDER: tuple[EvidenceKind, ...] = ("readme", "test", "example", "docs", "script")


@dataclass(frozen=True)
class CommandFile:
    """The commands of one file, in order."""

    kind: EvidenceKind
    file: str
    commands: list[Command]
    document: str = ""  # its text, if it is written for people

    def only_mentions(self, command: Command, program: Program) -> bool:
        """Documents name a program far more often than they run it with nothing."""
        is_bare = len(command.words) == 1 + len(program.words) and not command.words[0].startswith("./")
        has_streams = command.piped or command.source or command.sink or command.text is not None
        # Where it needs `java` or the like before it, a line that starts with its name is its own output.
        is_banner = len(program.typed) > 1 and command.words[0].isidentifier() and program.is_spelled(command.words[0])
        return bool(self.document) and ((is_bare and not has_streams) or is_banner)


def names_of(programs: Iterable[Program]) -> set[str]:
    """Words of which a file must have one, if it is to run any of these programs."""
    names = [name for each in programs for name in (posixpath.basename(each.name), *each.spellings)]
    return {max(re.split(r"[*?]|\[.*\]", name), key=len) for name in names}


def hinted_scripts(hints: Hints) -> list[CommandFile]:
    return [
        CommandFile(
            "model" if example.by == "model" else "hint", example.file_name, read_document(_fenced(example.code))
        )
        for example in hints.examples
        if example.language.lower() in SHELL_LANGUAGES
    ]


def _fenced(code: str) -> str:
    """As a block of a document, so that prompts may be left in."""
    return f"```\n{code}\n```"


def find_scripts(repository: RepositoryFiles, mentions: Iterable[str], skip: Iterable[str] = ()) -> list[CommandFile]:
    """Those files that mention one of these words, the most telling first. `skip` holds globs."""
    words = {word.lower() for word in mentions}
    scripts = []
    files = [file for file in repository.files if _may_hold_commands(file)]
    files = [file for file in files if not any(fnmatch(file, glob) for glob in skip)]
    files.sort(key=lambda file: (_is_python_test(file), _ORDER.index(_kind(file)), file.count("/")))
    for file in files[:MAX_FILES]:
        text = repository.text(file)
        lowered = text.lower()
        if any(word in lowered for word in words):
            scripts.append(_read(file, text, words))
    return scripts


def _may_hold_commands(file: str) -> bool:
    shaped = any(pattern.fullmatch(file) for pattern in (_DOCUMENT, _SCRIPT, _WORKFLOW, _MAKEFILE))
    is_about_the_project = "history" in roles.of_file(file) or re.search(r"(?i)(^|/)install", file)
    return (shaped or file.endswith("CMakeLists.txt") or _is_python_test(file)) and not is_about_the_project


def _is_python_test(file: str) -> bool:
    return file.endswith(".py") and roles.is_test(file)


def _kind(file: str) -> EvidenceKind:
    if _DOCUMENT.fullmatch(file):
        return "readme" if roles.is_readme(file) else "docs"
    if roles.is_test(file) or _WORKFLOW.fullmatch(file) or file.endswith("CMakeLists.txt"):
        return "test"
    return "example" if roles.is_example(file) else "script"


def _read(file: str, text: str, programs: set[str]) -> CommandFile:
    folder = posixpath.dirname(file)
    if _SCRIPT.fullmatch(file):
        commands = read_shell(text, {"0": folder or "."})
    elif _WORKFLOW.fullmatch(file):
        commands = read_workflow(text)
    elif _MAKEFILE.fullmatch(file):
        commands = read_makefile(text)
    elif file.endswith("CMakeLists.txt"):
        commands = read_ctest(text, folder)
    elif _is_python_test(file):
        commands = read_python_test(text, programs)
    else:
        return CommandFile(_kind(file), file, read_document(text), text)
    return CommandFile(_kind(file), file, commands)
