"""Each built program, with what its source shows of how it is used."""

import posixpath
import re
from collections import Counter

from toolrosella.adapters.native import packaged
from toolrosella.adapters.native.environment import WORKER
from toolrosella.adapters.native.sources import Sources, dialect_of
from toolrosella.adapters.native.systems import BUILD_FOLDER
from toolrosella.adapters.programs.placed import STRING, placed_files
from toolrosella.evidence.model import Environment, Programs, Survey
from toolrosella.evidence.program import Program
from toolrosella.repository import about
from toolrosella.repository.files import RepositoryFiles
from toolrosella.repository.roles import is_example
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport

MAX_PROGRAMS = 150

_C_PARAMETERS = re.compile(r"\bmain\s*\(([^()]*)\)")
_C_PROSE = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*"', re.S)  # comments and strings
_FORTRAN_ARGUMENTS = re.compile(r"getarg|get_command|iargc|command_argument_count", re.I)
_READS_STDIN = re.compile(
    r"\bstdin\b|\bscanf\b|\bcin\b|\bget(?:s|char)\(|\bread\s*(?:\(\s*(?:unit\s*=\s*)?[*5]\s*[,)]|\*)", re.I
)
_LEADING_COMMENT = re.compile(r"\s*(?:/\*(.*?)\*/|((?:(?://|!|[Cc*] ).*?\n)+))", re.S)


def survey(context: Context, report: CodeReport, environment: Environment) -> Survey:
    if context.source.kind == "conda":
        found = packaged.programs(context)
    else:
        found = built_programs(environment.programs, Sources(context.toolkit.source))
    return Survey(programs=Programs(worker=WORKER, found=found))


def built_programs(built: list[str], source: Sources) -> list[Program]:
    """`built` are paths in the toolkit."""
    repository = RepositoryFiles(source.root)
    mains = {path: _main_of(path, source.mains, len(built)) for path in built}
    ordered = sorted(built, key=lambda path: is_example(mains[path] or path))[:MAX_PROGRAMS]
    namesakes = Counter(map(posixpath.basename, ordered))
    programs: dict[str, Program] = {}
    for path in ordered:
        name, main = posixpath.basename(path), mains[path]
        has_rivals = len({mains[other] for other in ordered if posixpath.basename(other) == name} - {""}) > 1
        if has_rivals or (namesakes[name] > 1 and is_example(main or path)):
            name = posixpath.join(posixpath.basename(posixpath.dirname(path.replace(f"/{BUILD_FOLDER}/", "/"))), name)
        programs.setdefault(name, _program(name, path, main, source, repository))
    # An example that takes no input can only repeat itself, so it is offered only where there is nothing else.
    useful = [each for each in programs.values() if not each.example or not each.described or each.arguments]
    return useful or list(programs.values())


def _main_of(path: str, mains: list[str], count: int) -> str:
    """The source file with a program's `main`: the one of its name, or the only one that is left."""
    folders = set(path.split("/"))
    stem = posixpath.splitext(posixpath.basename(path))[0]
    named = [main for main in mains if posixpath.splitext(posixpath.basename(main))[0] == stem]
    if named:
        return max(named, key=lambda main: (len(folders.intersection(main.split("/"))), -main.count("/")))
    beside = [main for main in mains if path.endswith(f"/{posixpath.dirname(main)}/{posixpath.basename(path)}")]
    only = beside or (mains if count == 1 else [])
    if len(only) > 1:  # the others are tests and examples that another target builds
        only = [main for main in only if posixpath.basename(main).lower().startswith("main.")]
    return only[0] if len(only) == 1 else ""


def _program(name: str, path: str, main: str, source: Sources, repository: RepositoryFiles) -> Program:
    example = is_example(main or path)
    text = source.text(main) if main else ""
    # A Fortran program may read its arguments and files in any of its units.
    is_fortran = dialect_of(main) == "fortran"
    if is_fortran and not example:
        units = [file for file in source.code if file not in source.mains and dialect_of(file) == "fortran"]
        text = "\n".join([text, *map(source.text, units[:300])])
    takes_nothing = bool(main) and (not _FORTRAN_ARGUMENTS.search(text) if is_fortran else _ignores_arguments(text))
    folder = repository.folder_assumed(main, STRING.findall(text)) if main else None
    if folder is None and not example:
        folder = _folder_to_run_in(STRING.findall(text), repository)
    placed = placed_files(text, folder, repository)
    if folder is None and placed and example:
        folder = posixpath.dirname(main)
    return Program(
        name=name,
        command=[f"{{toolkit}}/{path}"],
        arguments=placed,
        described=takes_nothing,
        folder=folder,
        spellings=[f"{posixpath.basename(name)}.{suffix}" for suffix in ("exe", "x")],
        launchers=["mpirun", "mpiexec"],
        example=example,
        reads_stdin=not (takes_nothing and (example or is_fortran)) or _READS_STDIN.search(text) is not None,
        summary=_opening_comment(text) if example else about.summary(source.root) or _opening_comment(text),
        file=main,
    )


def _folder_to_run_in(literals: list[str], repository: RepositoryFiles) -> str | None:
    """The only one from which a path such as `inp/rain.txt` leads to data. A bare name may match by chance."""
    paths = {path for path in map(posixpath.normpath, literals) if "/" in path}
    pairs = ((file, f"/{path}") for path in paths for file in repository.by_name.get(posixpath.basename(path), ()))
    folders = {file.removesuffix(end) for file, end in pairs if file.endswith(end) and repository.is_data(file)}
    return folders.pop() if len(folders) == 1 else None


def _ignores_arguments(text: str) -> bool:
    """A file may have a `main` for each side of an `#if`."""
    code = _C_PROSE.sub(" ", text)
    parameters = {each.strip() for each in _C_PARAMETERS.findall(code)}
    return (bool(parameters) and parameters <= {"", "void"}) or len(re.findall(r"\bargv\b", code)) == 1


def _opening_comment(text: str) -> str:
    found = _LEADING_COMMENT.match(text[:4000])
    lines = [
        re.sub(r"^\s*(?:[/*!]+|[Cc] )", "", line).strip()
        for line in ((found and (found[1] or found[2])) or "").split("\n")
    ]
    paragraph = " ".join("\n".join(lines).strip().partition("\n\n")[0].split())
    return "" if re.search(r"(?i)copyright|licen[cs]e|author", paragraph) else paragraph
