"""Run one file of tests with pytest, which also runs unittest's."""

import ast
import importlib.machinery
import importlib.util
import os
import re
import sys
from contextlib import suppress
from typing import Any, Callable, Dict, Generator, Iterator, List, Tuple, TypeVar

from ..import_hooks import when_imported
from ..paths import is_test_module
from .file_run import FileRun
from .instrument import called_in, instrumented
from .patience import NotNeeded
from .pruning import MOST_UNNAMED, prune
from .quota import Meanings
from .running import best_folder
from .settings import attempts, run_pytest, without_deadlines

Hook = TypeVar("Hook")

MOST_VARIANTS = 3  # of one parametrized test
_UNNAMED_GAIN = 0.01


def run_tests(session: FileRun) -> None:
    import pytest

    with open(session.path, errors="replace") as file:
        text = file.read()
    os.chdir(best_folder(session.source, session.job.file, text))
    os.environ["PY_IGNORE_IMPORTMISMATCH"] = "1"
    sys.path.append(session.source)
    sys.argv = [session.path]
    _reach_package_tests(session)
    when_imported("hypothesis", without_deadlines)
    plugin = _Plugin(session)
    _rewrite_on_import(session, plugin.meanings)
    for options in attempts(session.source, session.path):
        run_pytest(pytest, options, plugin)
        if plugin.collected:
            break
    session.recorder.flush(lambda site: False)


def _reach_package_tests(session: FileRun) -> None:
    """Tests inside a package are often left out of its installed form, which is the one that is imported."""
    parts, folder = session.job.module.split(".")[:-1], os.path.dirname(session.path)
    for size in range(1, len(parts) + 1):
        with suppress(ImportError, AttributeError):
            package = importlib.import_module(".".join(parts[:size]))
            beside = os.path.normpath(os.path.join(folder, *[".."] * (len(parts) - size)))
            if beside not in package.__path__:
                package.__path__.append(beside)


def _rewrite_on_import(session: FileRun, meanings: Dict[int, Meanings]) -> None:
    loader = importlib.machinery.SourceFileLoader
    get_code = loader.get_code
    folder = os.path.dirname(session.path)

    def get_rewritten_code(self: Any, name: str) -> Any:
        path, top = self.get_filename(name), name.partition(".")[0]
        is_repository = path.startswith(session.source + "/") or top in session.recorder.api.packages
        is_helper = os.path.dirname(path) == folder and top not in session.recorder.api.packages
        if not (path == session.path or is_helper or (is_repository and is_test_module(name))):
            return get_code(self, name)
        tree = ast.parse(self.get_data(path), path)
        if path == session.path:
            meanings.update(prune(tree, importlib.util.decode_source(self.get_data(path)), session))
        return compile(instrumented(tree, path, set()), path, "exec", dont_inherit=True)

    loader.get_code = get_rewritten_code  # type: ignore[assignment,method-assign]


def _hook(**options: bool) -> Callable[[Hook], Hook]:
    """`pytest.hookimpl`, which cannot be imported before we know that the environment has pytest."""

    def mark(hook: Hook) -> Hook:
        vars(hook)["pytest_impl"] = options
        return hook

    return mark


class _Plugin:
    def __init__(self, session: FileRun) -> None:
        self._session = session
        self.collected = self._passed = self._is_wanted = False
        self.meanings: Dict[int, Meanings] = {}  # of the file's own tests, by their first line
        self._unnamed = 0

    def pytest_collection_modifyitems(self, items: List[Any]) -> None:
        self.collected = bool(items)
        fresh = [item for item in _without_repeats(items) if item.nodeid not in self._session.turn.done]
        items[:] = _best_first({item: self._gain(item) for item in fresh})

    @_hook(hookwrapper=True)
    def pytest_runtest_protocol(self, item: Any) -> Generator[None, Any, None]:
        self._passed, self._is_wanted = False, bool(self._gain(item))
        with self._session.example(item.nodeid, self._meanings(item)):
            outcome = yield
        if outcome.excinfo:
            outcome.force_result(True)
        self._session.recorder.flush(lambda site: self._passed)
        if self._is_wanted:
            self._session.recorder.quota.note_example(self._meanings(item))
            self._unnamed += not self._meanings(item)
        if self._session.recorder.quota.is_content() or self._session.is_over():
            item.session.shouldstop = "enough"

    @_hook(tryfirst=True)
    def pytest_runtest_setup(self, item: Any) -> None:
        if not self._is_wanted:
            sys.modules["pytest"].skip("not needed")

    @_hook(tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Any:
        """Answers first, since pytest's own report of a failure is slow to make."""
        error = call.excinfo.value if call.excinfo else None
        if call.when == "call":
            self._passed = error is None
        if error is not None:
            _report(self._session, item.name, error)
        report = sys.modules["_pytest.reports"].TestReport
        return report(item.nodeid, item.location, {}, "failed" if error else "passed", None, call.when)

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            log = str(report.longrepr).strip()
            self._session.log.problem(log.rpartition("\n")[2].lstrip("E "), log)

    def _meanings(self, item: Any) -> Meanings:
        code = getattr(getattr(item, "function", None), "__code__", None)
        if code is not None and code.co_filename == self._session.path and code.co_firstlineno in self.meanings:
            return self.meanings[code.co_firstlineno]
        return self._session.meanings("".join(name + "(" for name in called_in(code))) if code else []

    def _gain(self, item: Any) -> float:
        """Zero if every tool that the test names has its samples."""
        meanings = self._meanings(item)
        if meanings:
            return self._session.recorder.quota.gain(meanings)
        return _UNNAMED_GAIN if self._unnamed < MOST_UNNAMED else 0.0


def _report(session: FileRun, test: str, error: BaseException) -> None:
    if type(error).__name__ in ("Skipped", "SkipTest"):
        if re.search(r"(?i)import|install|module", str(error)):
            session.log.problem("Skipped: {}".format(error))
    elif isinstance(error, AssertionError):
        session.log.problem("An assertion of {} fails.".format(test))
    elif not isinstance(error, NotNeeded):
        session.log.failure(error)


def _without_repeats(items: List[Any]) -> Iterator[Any]:
    counts: Dict[str, int] = {}
    for item in items:
        name = item.nodeid.partition("[")[0]
        counts[name] = counts.get(name, 0) + 1
        if counts[name] <= MOST_VARIANTS:
            yield item


def _best_first(gains: Dict[Any, float]) -> List[Any]:
    """The tests of a class stay together, since setting one up may be slow."""
    items = list(gains)
    groups = {item: getattr(item, "cls", None) or item for item in items}
    best: Dict[Any, Tuple[float, int]] = {}
    for number, item in enumerate(items):
        best[groups[item]] = min(best.get(groups[item], (0, 0)), (-gains[item], number))
    return sorted(filter(gains.get, items), key=lambda item: (best[groups[item]], -gains[item]))
