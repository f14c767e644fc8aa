"""What a built Java library offers, and how its programs start."""

import re

import msgspec

from toolrosella.adapters.java.environment import PROGRAMS, WORKER, built_file
from toolrosella.adapters.java.javadoc import read_javadoc
from toolrosella.adapters.java.symbols import CompiledLibrary, Main, as_symbols
from toolrosella.adapters.programs.placed import STRING, placed_files
from toolrosella.evidence.model import Environment, Programs, Survey
from toolrosella.evidence.program import Program
from toolrosella.repository.about import read_text
from toolrosella.repository.files import RepositoryFiles
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport

MAX_PROGRAMS = 30


def survey(context: Context, report: CodeReport, environment: Environment) -> Survey:
    built = msgspec.json.decode(built_file(context).read_bytes(), type=CompiledLibrary)
    symbols = as_symbols(built.members, WORKER)
    mains = sorted(built.mains, key=lambda main: main.name not in environment.programs)[:MAX_PROGRAMS]
    taken = {symbol.target for symbol in symbols}
    repository = RepositoryFiles(context.toolkit.source)
    found = [_program(repository, main, mains, taken, environment) for main in mains]
    return Survey(symbols=symbols, programs=Programs(worker=PROGRAMS, found=found) if found else None)


def _program(
    repository: RepositoryFiles, main: Main, mains: list[Main], taken: set[str], environment: Environment
) -> Program:
    worker = environment.workers[WORKER]
    name = re.split(r"[.$]", main.name)[-1]
    if name in taken or sum(other.name.endswith(f".{name}") for other in mains) > 1:
        name = f"{main.name}.main"
    classpath = ":".join(f"{{toolkit}}/{entry}" for entry in worker.config["classpath"])
    is_the_jar = main.name in environment.programs or len(mains) == 1
    text = read_text(repository.root, main.file)
    variable = re.search(r"\bvoid\s+main\s*\([^)]*?(\w+)\s*(?:\[\s*\])?\s*\)", text)
    code = "\n".join([text, *_used_by(text, repository)])
    folder = repository.folder_assumed(main.file, STRING.findall(code))
    return Program(
        name=name,
        arguments=placed_files(code, folder, repository),
        folder=folder,
        command=[*worker.command[: worker.command.index("-cp")], "-cp", classpath, main.name],
        spellings=[main.name, *(["*.jar"] if is_the_jar else [])],
        launchers=["java"],
        typed=["java", main.name],
        # One that never looks at its arguments would run when asked for help.
        described=bool(variable) and len(re.findall(rf"\b{variable[1] if variable else ''}\b", text)) == 1,
        reads_stdin="System.in" in text,
        summary=read_javadoc(main.comment).summary,
        file=main.file,
    )


def _used_by(text: str, repository: RepositoryFiles) -> list[str]:
    """The code of the classes that it names, one of which may read its settings."""
    names = dict.fromkeys(re.findall(r"\b[A-Z]\w+", text))
    return [repository.text(file) for name in names for file in repository.by_name.get(f"{name}.java", ())]
