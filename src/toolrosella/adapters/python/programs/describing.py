"""Each Python program with its typed arguments, read from its own parser inside the sandbox."""

import ast
import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator

import msgspec
from msgspec import Struct, field
from msgspec.structs import asdict, replace

from toolrosella.adapters.programs.learning import any_words
from toolrosella.adapters.programs.usage import read_usage
from toolrosella.adapters.python.programs.argv import read_argv
from toolrosella.adapters.python.programs.finding import Start, asks_questions, has_parser, is_program
from toolrosella.adapters.python.programs.flows import Flows
from toolrosella.evidence.program import Argument, Program, distinctly_named, identifier, option_name
from toolrosella.evidence.runner import Guest, run_job, with_program
from toolrosella.guests.protocol.plans import OLD_SOURCE
from toolrosella.repository import roles, scan
from toolrosella.repository.files import RepositoryFiles
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, Problem
from toolrosella.toolkit.model import JsonObject, WorkerSpec

PROGRAM_SECONDS = 20.0
UNSURE_SECONDS = 8.0  # one that takes no arguments is doing its work meanwhile
TOTAL_SECONDS = 45.0

_LAUNCHERS = ["python", "python[23]*", "py", "pypy*"]
_CANNOT_LOAD = re.compile("Import|ModuleNotFound|Syntax")
_PROMPT = re.compile(r"""\b(?:raw_)?input\(\s*f?(["'])(.+?)\1""")
_READS_STDIN = re.compile(r"\bstdin\b|\bfileinput\b|\b(?:raw_)?input\(|FileType|click\.File|FileText")


class _ParsedArgument(Argument, kw_only=True):
    evaluated: bool = False  # its `type` is `eval`


class _ParsedCommand(Struct):
    words: list[str] = []
    summary: str = ""
    documentation: str = ""
    arguments: list[_ParsedArgument] = []
    standard: bool = True
    synopsis: str = ""  # where the parser leaves positional arguments to the program


class _ParserReport(Struct):
    commands: list[_ParsedCommand] = field(default_factory=list)
    file_prefixes: str = ""
    usage: str = ""
    error: str = ""
    silent: bool = False
    reads: bool = False

    @property
    def has_parser(self) -> bool:
        return bool(self.commands or self.usage)


def describe(
    context: Context, report: CodeReport, python: WorkerSpec, starts: list[Start]
) -> tuple[list[Program], list[Problem]]:
    repository = RepositoryFiles(context.toolkit.source)
    files = [_ProgramFile(start, report, python, repository) for start in starts]
    context.progress("survey", f"reading the command lines of {len(files)} programs")
    job = {"preload": _shared(files, report), "programs": [file.as_job(context) for file in files]}
    guest = Guest(with_program(python, "programs.parsers"), compiles=True)
    run = run_job(context, guest, job, TOTAL_SECONDS, msgspec.json.Decoder(_ParserReport), _ParserReport())
    answers, trouble = run.events, run.trouble
    parsing = {start.file for start, answer in zip(starts, answers, strict=False) if answer.has_parser}
    programs = [
        program
        for start, file, answer in zip(starts, files, answers, strict=False)
        if _is_a_program(start, answer, parsing)
        for program in file.programs(answer)
    ]
    problems = [
        Problem(stage="survey", kind="timeout", message=f"{start.name} was not reached.", where=start.file, log=trouble)
        for start in starts[len(answers) :]
        if start.is_sure
    ]
    return programs, problems


def _is_a_program(start: Start, answer: _ParserReport, parsing: set[str]) -> bool:
    """`parsing` are the files that reached a parser. An entry point that misses its own file's is a dead end."""
    if answer.has_parser or answer.reads:
        return True
    is_bare_script = not start.file.endswith(".py")  # which can be no other kind of tool
    return not (start.kind == "entry" and start.file in parsing) if start.is_sure else is_bare_script


def _shared(files: list["_ProgramFile"], report: CodeReport) -> list[str]:
    """Imports that several programs need, and that are therefore made once."""
    uses = Counter(name for file in files for name in {each.module for each in scan.imports(file.text)})
    own = {module.name.partition(".")[0] for module in report.modules} if report.is_loose else set()
    return [name for name, count in uses.items() if count > 2 and name.partition(".")[0] not in {"", *own}]


class _ProgramFile:
    def __init__(self, start: Start, report: CodeReport, python: WorkerSpec, repository: RepositoryFiles) -> None:
        self._start, self._python = start, python
        self.text = repository.text(start.file) if start.file else ""
        self._tree = scan.parse_or_none(self.text) or ast.Module([], [])
        self._reads_argv = start.kind == "file" and start.is_sure and not has_parser(self.text)
        used = {name for module in report.modules if module.file == start.file for name in module.calls}
        self._imported = [repository.text(module.file) for module in report.modules if module.name in used]
        self._is_loose = report.is_loose
        self._summary = next((module.summary for module in report.modules if module.file == start.file), "")
        self._literals = _literals(self._tree)
        self._folder = self._folder_assumed(repository)

    def _folder_assumed(self, repository: RepositoryFiles) -> str | None:
        """The modules that a script imports may open files too, most often from the top of the repository."""
        file, kind = self._start.file, self._start.kind
        assumed = repository.folder_assumed(file, self._literals) if kind == "file" else None
        if assumed is None and kind != "entry" and not file.endswith("__main__.py"):
            trees = filter(None, map(scan.parse_or_none, self._imported))
            theirs = [text for tree in trees for text in _literals(tree)]
            assumed = repository.folder_assumed(file, [*self._literals, *theirs]) or None
        return "" if assumed is None and self._is_loose else assumed

    def as_job(self, context: Context) -> JsonObject:
        kind, target, roots = self._launch(str(context.toolkit.source))
        folder = "." if self._folder is None else str(context.toolkit.source / self._folder)
        start = {"kind": kind, "target": target, "roots": roots, "folder": folder, "imports_only": self._reads_argv}
        is_sure = self._start.is_sure
        return start | {"sure": is_sure, "seconds": PROGRAM_SECONDS if is_sure else UNSURE_SECONDS}

    def programs(self, answer: _ParserReport) -> Iterator[Program]:
        program = self._program()
        if answer.commands:
            for command in answer.commands:
                yield self._marked(_with_command(replace(program, file_prefixes=answer.file_prefixes), command))
        elif answer.usage:
            yield replace(program, documentation=answer.usage, help_is_known=True)
        elif asks_questions(self.text) and not is_program(self.text) and not _CANNOT_LOAD.search(answer.error):
            yield self._asking(program)
        elif answer.silent:
            yield replace(program, load_error="It waits, crashes or works for long before it reads its arguments.")
        elif answer.error and (self._start.kind == "file" or _CANNOT_LOAD.search(answer.error)):
            yield replace(program, load_error=answer.error)
        elif arguments := ([] if has_parser(self.text) else read_argv(self._tree)):
            usage = next((text for text in self._literals if re.match(r"(?i)\s*usage", text)), "")
            documentation = (ast.get_docstring(self._tree) or usage).strip()
            yield self._marked(replace(program, arguments=arguments, described=True, documentation=documentation))
        else:
            yield program

    def _asking(self, program: Program) -> Program:
        """A script that its users answer at the keyboard."""
        texts = [self.text, *self._imported]
        prompts = dict.fromkeys(
            match[2].replace("\\n", " ").strip() for text in texts for match in _PROMPT.finditer(text)
        )
        summary = f"{program.summary} It asks questions: give the answers as `stdin`, one a line.".strip()
        documentation = "\n".join(["Its code has these questions:", *prompts]) if prompts else ""
        evaluates = ["stdin", "stdin_file"] if any(re.search(r"\b(?:eval|exec)\(", text) for text in texts) else []
        return replace(program, described=True, summary=summary, documentation=documentation, evaluates=evaluates)

    def _program(self) -> Program:
        start = self._start
        source = "{toolkit}/source" if self._folder is None else "{source}"
        typed = {"entry": [start.name], "module": ["python", "-m", start.target], "file": ["python", start.file]}
        old = self._python.config.get("loose", {}).get("python2", {})
        is_python2 = start.file in old.get("files", ())
        usual = [*with_program(self._python, "programs.python").command, *self._launch(source)]
        return Program(
            name=start.name,
            command=self._on_python2(old) if is_python2 else usual,
            tree=OLD_SOURCE if is_python2 else "source",
            folder=self._folder,
            spellings=[start.module] if start.module else [],
            launchers=_LAUNCHERS,
            typed=typed[start.kind],
            reads_stdin=start.kind != "file" or not start.is_sure or _READS_STDIN.search(self.text) is not None,
            summary=self._summary,
            file=start.file,
            example="example" in roles.of_place(start.file),
        )

    def _on_python2(self, old: JsonObject) -> list[str]:
        kind, target, roots = self._launch("{toolkit}/" + OLD_SOURCE if self._folder is None else "{source}")
        module, _, function = self._start.target.partition("[")[0].partition(":")
        entry = f"import sys, {module}; sys.argv[0] = {self._start.name!r}; sys.exit({module}.{function}())"
        words = {"file": [target], "module": ["-m", target], "entry": ["-c", entry]}[kind]
        env = old["env"] | {"PYTHONPATH": f"{roots}{os.pathsep}{{package}}/guests/python/python2".lstrip(os.pathsep)}
        return [
            "env",
            *(f"{name}={value}" for name, value in env.items()),
            old["executable"] or "python2.7",
            "-B",
            *words,
        ]

    def _launch(self, source: str) -> list[str]:
        start = self._start
        roots = [posixpath.normpath(f"{source}/{root}") for root in self._python.config.get("import_roots", ())]
        target = {"entry": f"{start.name}={start.target}", "module": start.target, "file": f"{source}/{start.file}"}
        return [start.kind, target[start.kind], os.pathsep.join(roots)]

    def _marked(self, program: Program) -> Program:
        flows = Flows(self._tree)
        evaluates = [*program.evaluates, *flows.into_code(program.arguments)]
        return replace(program, shell=flows.into_shell(program.arguments), evaluates=list(dict.fromkeys(evaluates)))


def _literals(tree: ast.AST) -> list[str]:
    return [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str)]


def _with_command(program: Program, command: _ParsedCommand) -> Program:
    arguments = [_named(argument) for argument in command.arguments]
    if command.synopsis:
        shown = read_usage(command.synopsis, program).arguments
        arguments = ([each for each in shown if each.positional] or [any_words()]) + arguments
    arguments = distinctly_named(arguments)
    own = arguments[len(arguments) - len(command.arguments) :]
    return replace(
        program,
        words=command.words,
        arguments=arguments,
        described=True,
        standard=command.standard,
        summary=" ".join(command.summary.strip().partition("\n\n")[0].split()) or program.summary,
        documentation=command.documentation,
        evaluates=[named.name for named, given in zip(own, command.arguments, strict=True) if given.evaluated],
    )


def _named(given: _ParsedArgument) -> Argument:
    """By its long flag, which is what its users know; a letter says less than the variable's name."""
    fields = {name: value for name, value in asdict(given).items() if name != "evaluated"}
    is_letter = all(len(flag) == 2 for flag in given.flags)
    name = identifier(given.name) if given.name and is_letter else option_name(given.flags or ["argument"])
    return replace(Argument(**fields), name=name)
