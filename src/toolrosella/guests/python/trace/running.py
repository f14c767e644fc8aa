"""Run documents, docstrings, notebooks and scripts, a statement at a time, so that one failure costs only itself."""

import __future__

import ast
import doctest
import importlib
import io
import os
import re
import sys
import types
from contextlib import redirect_stdout
from typing import Any, Container, Dict, Iterable, Iterator, List, Set, Tuple

from ...protocol.shell import Shell
from .checks import asserted, checked_calls
from .file_run import FileRun
from .instrument import instrumented
from .jobs import Snippet
from .missing_data import lacking, stand_in
from .patience import OutOfTime
from .slicing import needed

_LENIENT = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
_NUMPY_SCALAR = re.compile(r"np\.\w+\(([^()]*)\)")
_LOOKBACK = 8  # statements that may have made what a doctest shows
# Of a path from its parts.
_JOINS = re.compile(r"""(?:\b(?:join|Path)\(\s*["'][^()]*\)|["'][\w.-]+["'])(?:\s*/\s*["'][^"']*["'])*""")
_BETWEEN_PARTS = re.compile(r"""["']\)?\s*[,/]\s*["']""")
_FILE_NAME = re.compile(r"""["']([\w./ -]+\.\w{1,8}|\w[\w.-]*/[\w./-]+)["']""")


def run_file(session: FileRun) -> None:
    job = session.job
    snippets = [snippet for passage in job.passages for snippet in passage]
    _enter_folder(session, "\n".join(snippet.source for snippet in snippets))
    if job.kind == "doctest":
        _run_docstrings(session)
    else:
        _Passage(session, _as_main(session)).run(snippets)


def best_folder(source: str, file: str, text: str) -> str:
    """The folder from which most of the files that this code names can be found."""
    parts = file.split("/")[:-1]
    above = [os.path.join(source, *parts[:size]) for size in range(len(parts), -1, -1)]
    below = [os.path.join(folder, name) for folder in above[-2:] for name in sorted(os.listdir(folder))[:100]]
    folders = above + [folder for folder in below if os.path.isdir(folder)]
    joined = _JOINS.sub(lambda call: _BETWEEN_PARTS.sub("/", call.group()), text)
    names = set(_FILE_NAME.findall(joined)[:40])
    return max(folders, key=lambda folder: sum(os.path.exists(os.path.join(folder, name)) for name in names))


def _enter_folder(session: FileRun, text: str) -> None:
    os.chdir(session.source if session.job.argv else best_folder(session.source, session.job.file, text))
    sys.argv = [session.path] + session.job.argv
    if not session.job.module:
        sys.path.insert(0, os.path.dirname(session.path))
    sys.path.append(session.source)


def _as_main(session: FileRun) -> Dict[str, Any]:
    module = types.ModuleType("__main__")
    module.__file__ = session.path
    module.__package__ = session.job.module.rpartition(".")[0] or None
    sys.modules["__main__"] = module
    if session.job.kind == "notebook":
        shell = Shell(vars(module))
        vars(module).update(display=print, get_ipython=lambda: shell)
    return vars(module)


def _run_docstrings(session: FileRun) -> None:
    job = session.job
    module = importlib.import_module(job.module) if job.module else None
    quota = session.recorder.quota
    passages = {passage[0].line: passage for passage in job.passages}
    meanings = {
        line: session.meanings("\n".join(snippet.source for snippet in found))
        for line, found in sorted(passages.items())
        if str(line) not in session.turn.done
    }
    for line in sorted(meanings, key=lambda line: -quota.gain(meanings[line])):
        if not (quota.gain(meanings[line]) if meanings[line] else session.turn.is_whole):
            continue
        if session.is_over():
            return
        session.log.note("begun", str(line))
        session.recorder.history.forget_if_full()
        _Passage(session, dict(vars(module)) if module else {}).run(passages[line])
        quota.note_example(meanings[line])


class _Passage:
    """Snippets that share their variables."""

    def __init__(self, session: FileRun, namespace: Dict[str, Any]) -> None:
        self._session, self._namespace = session, namespace
        self._is_prose = session.job.kind not in ("script", "example", "notebook")
        self._flags = 0
        self._is_stuck = False
        self._passed: Set[int] = set()

    def run(self, found: Iterable[Snippet]) -> None:
        statements = list(self._statements(found))
        trees = [statement for _, statement in statements]
        checks = [
            _checked_by(snippet, trees[max(0, at - _LOOKBACK) : at + 1]) for at, (snippet, _) in enumerate(statements)
        ]
        checked = {call for calls in checks for call in calls}
        wanted = self._needed(trees)
        self._note(trees, "skipped")
        try:
            for at, ((snippet, statement), calls) in enumerate(zip(statements, checks)):
                key = "at {}".format(statement.lineno)
                if at not in wanted or key in self._session.turn.done:
                    continue
                if self._is_stuck or self._is_finished():
                    break
                if self._attempt(snippet, statement, key, checked):
                    self._passed |= calls
                if not checked:
                    self._session.recorder.flush(lambda site: False)
        except SystemExit:
            pass
        finally:
            self._session.recorder.flush(lambda site: site.node in self._passed)

    def _note(self, statements: List[Any], fate: str) -> None:
        """Guides say which of their code ran."""
        if self._session.job.kind != "doctest" and not self._session.turn.on_stand_ins:
            self._session.log.statements([statement.lineno for statement in statements], fate)

    def _needed(self, statements: List[Any]) -> Container[int]:
        session = self._session
        if session.turn.is_whole or session.job.resumes:
            return range(len(statements))
        return needed(statements, [session.recorder.api.names_of(aim) for aim in session.turn.aims])

    def _is_finished(self) -> bool:
        session = self._session
        if session.job.resumes:
            return False
        return (
            not session.turn.is_whole and session.recorder.reached.issuperset(session.turn.aims)
        ) or session.is_over()

    def _statements(self, found: Iterable[Snippet]) -> Iterator[Tuple[Snippet, Any]]:
        for snippet in found:
            try:
                body = ast.increment_lineno(ast.parse(snippet.source), snippet.line - 1).body
            except (SyntaxError, ValueError) as error:
                if not self._is_prose or self._session.job.code:  # documents quote much that is not Python
                    self._session.log.failure(error)
                continue
            for statement in body:
                if self._session.turn.on_stand_ins:
                    job = self._session.job
                    stand_in(
                        statement, {name: os.path.join(self._session.source, job.stand_ins[name]) for name in job.lacks}
                    )
                yield snippet._replace(want=snippet.want if statement is body[-1] else ""), statement

    def _attempt(self, snippet: Snippet, statement: Any, key: str, checked: Set[int]) -> bool:
        """Whether it ran, and printed what its authors say that it prints."""
        session, printed = self._session, io.StringIO()
        session.recorder.context = snippet.context
        try:
            with session.example(key), redirect_stdout(printed if snippet.want else sys.stdout):
                if self._is_prose or session.job.kind == "notebook":
                    session.names.supply(statement, self._namespace)
                exec(self._compiled(statement, checked, bool(snippet.want)), self._namespace)
        except SystemExit:
            if not self._is_prose:
                raise
            return False
        except BaseException as error:  # noqa: BLE001 - the evidence may raise anything
            if "Traceback" not in snippet.want and not self._is_fragment(error):
                session.log.failure(error)
                session.log.note("lacks", lacking(error, statement, session.job.stand_ins))
            self._note([statement], "skipped" if isinstance(error, OutOfTime) else "failed")
            self._is_stuck = isinstance(error, OutOfTime) and session.job.resumes
            return False
        self._note([statement], "ran")
        if snippet.want and not _matches(snippet.want, printed.getvalue()):
            shown, given = (" ".join(text.split())[:150] for text in (snippet.want, printed.getvalue()))
            session.log.problem("Line {} shows {!r}, and gives {!r}.".format(statement.lineno, shown, given))
            return False
        return True

    def _is_fragment(self, error: BaseException) -> bool:
        """Documents use names that they never define, and a guess at one may be wrong. That is no fault to repair."""
        module = re.match(r"module '(\w+)", str(error)) if isinstance(error, AttributeError) else None
        is_own = module is not None and module.group(1) in self._session.recorder.api.packages
        return self._is_prose and not self._session.job.code and (is_own or isinstance(error, (SyntaxError, NameError)))

    def _compiled(self, statement: Any, checked: Set[int], shows: bool) -> Any:
        if isinstance(statement, ast.ImportFrom) and statement.module == "__future__":
            self._flags |= sum(getattr(__future__, alias.name).compiler_flag for alias in statement.names)
        tree = ast.parse("pass", mode="single" if shows else "exec")
        tree.body = [statement]  # type: ignore[attr-defined]
        rewritten = instrumented(tree, self._session.path, checked)
        return compile(rewritten, self._session.path, "single" if shows else "exec", self._flags, dont_inherit=True)


def _checked_by(snippet: Snippet, statements: List[Any]) -> Set[int]:
    """The calls that the last of these statements checks."""
    last = statements[-1]
    if isinstance(last, (ast.FunctionDef, ast.ClassDef)):
        return set()
    is_shown = snippet.want.strip(". \n") and "Traceback" not in snippet.want and " at 0x" not in snippet.want
    expressions = asserted([last]) + ([last.value] if is_shown and isinstance(last, ast.Expr) else [])
    return checked_calls(statements, expressions) if expressions else set()


def _matches(want: str, got: str) -> bool:
    check = doctest.OutputChecker().check_output
    return check(want, got, _LENIENT) or check(want, _NUMPY_SCALAR.sub(r"\1", got), _LENIENT)
