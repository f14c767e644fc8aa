"""The tracer on one small library, in this interpreter's environment. One run serves most tests."""

import sys
import time

import pytest
from support.trees import write_tree

from toolrosella.adapters.python import analysis, observation, survey
from toolrosella.convert.purpose import with_purpose
from toolrosella.evidence.model import Environment, Findings
from toolrosella.evidence.schedule import Scope, plan_for
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.model import SourceInfo, WorkerSpec

LIBRARY = '''
import random

SCALE = 1

def set_scale(scale):
    global SCALE
    SCALE = scale

def scaled(x):
    return x * SCALE

def right(x):
    """
    >>> right(2)
    3
    """
    return x + 1

def wrong(x):
    """
    >>> wrong(2)
    9
    """
    return x + 2

def noisy(x):
    return x + random.random()

def total(path):
    return sum(map(int, open(path)))

def apply(function, x):
    return function(x) + 1

def mocked(x):
    return x * 7

def passing(x):
    return x * 8

def failing(x):
    return x * 9

def longest(path):
    return max(map(len, open(path)))

def lines(path):
    return len(list(open(path)))

def set_up(x):
    return x * 11

def renamed(x):
    return x * 12

def survivor(x):
    return x * 10

class Tank:
    def __init__(self, level):
        self.level = level

    def fill(self, litres):
        self.level += litres

    def depth(self, area):
        return self.level / area
'''
README = """
```python
import lab
tank = lab.Tank(2)
tank.fill(4)
tank.depth(3)
lab.noisy(1)
factor = 3
lab.apply(lambda x: factor * x, 2)
open("made.txt", "w").write("1\\n2")
lab.total("made.txt")
lab.set_scale(5)
lab.scaled(2)
```
"""
TESTS = """
from unittest import mock
import lab

def test_passes():
    assert lab.passing(1) == 8

def test_fails():
    assert lab.failing(1) == 0

def test_under_a_mock():
    with mock.patch("lab.right", lambda x: 0):
        assert lab.mocked(1) == 7
"""
STRICT_CONFTEST = """
import pytest

def pytest_addoption(parser):
    parser.addoption("--depth", type=int)

@pytest.fixture(autouse=True)
def built_in(doctest_namespace, cache):
    cache.set("lab", 1)
"""
STRICT_TEST = """
import lab, pytest

@pytest.mark.of_an_absent_plugin
def test_set_up(request):
    assert lab.set_up(request.config.getoption("depth")) == 33
"""
RENAMING_TEST = """
from lab import renamed as dozen, scaled

def test_it():
    assert dozen(1) == 12 * scaled(1)
"""
FILES = {
    "pyproject.toml": '[project]\nname = "lab"\nversion = "1"\n',
    "lab/__init__.py": LIBRARY,
    "README.md": README,
    "tests/test_lab.py": TESTS,
    "tests/test_made.py": "import lab\ndef test_lines():\n    assert lab.lines('data/reads.txt') == 3\n",
    "tests/test_other_name.py": RENAMING_TEST,
    "tests/strict/pytest.ini": "[pytest]\nstrict = true\naddopts = --cov lab --depth=3 -m slow\n",
    "tests/strict/conftest.py": STRICT_CONFTEST,
    "tests/strict/test_set_up.py": STRICT_TEST,
    "tests/data/Makefile": "all:\n\tfalse\nreads.txt:\n\tseq 3 > $@\n",
    "tests/data/plots.csv": "plot,cover\n1,2\n",
    "examples/own_data.py": "import lab\npath = 'your_survey.csv'\nlab.longest(path)\n",
    "examples/crash.py": "import os, lab\nos._exit(3)\nlab.survivor(1)\n",
    "examples/lacking.py": "import lab\nimport not_installed\nlab.scaled(3)\n",
}


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    return trace(tmp_path_factory.mktemp("traced"), FILES, Scope(100))


def trace(base, files, scope):
    toolkit = Toolkit(base / "toolkit", base)
    write_tree(toolkit.source, files)
    write_tree(base, {"conftest.py": "raise PermissionError", "pytest.ini": "[pytest]\npython_functions = none\n"})
    source = SourceInfo(spec="", kind="folder", key="", name="lab", content_id="")
    context = Context(toolkit, source, base / "scratch", base / "cache", time.monotonic() + 250, sandbox=False)
    report = analysis.analyze(context, Hints())
    spec = WorkerSpec(
        command=[sys.executable, "{package}/guests/python/boot.py", "worker"],
        read=[sys.base_prefix],
        config={"packages": ["lab"], "import_roots": ["."]},
        prefixes=["lab.", "random."],
    )
    built = Environment(workers={"python": spec}, versions={"python": sys.version})
    found = Findings(report=report, survey=survey.survey(context, report, built))
    (found,) = with_purpose([found], Hints())
    return toolkit, observation.observe(context, plan_for(found, built, Hints(), scope))


def sample(traced, name, file=None):
    return next(s for s in traced[1].samples if s.target == f"lab.{name}" and file in (None, s.origin.file))


@pytest.mark.parametrize(
    ("name", "checked"), [("right", True), ("wrong", False), ("passing", True), ("failing", False)]
)
def test_only_a_check_that_passes_confirms(traced, name, checked):
    assert sample(traced, name).steps and sample(traced, name).checked is checked


def test_a_tool_that_is_imported_under_another_name_is_recorded(traced):
    assert sample(traced, "renamed").checked


def test_a_test_keeps_the_fixtures_and_options_that_it_needs_and_no_marker_stops_it(traced):
    assert sample(traced, "set_up").steps[-1].args == {"x": 3}


def test_an_object_is_rebuilt_with_the_calls_that_changed_it(traced):
    made, filled, asked = sample(traced, "Tank.depth").steps
    assert (made.args, filled.tool, filled.args["litres"]) == ({"level": 2}, "lab.Tank.fill", 4)
    assert asked.args == {"self": {"$step": made.name}, "area": 3}


def test_a_call_that_draws_random_numbers_gets_a_seed(traced):
    assert [step.tool for step in sample(traced, "noisy").steps] == ["random.seed", "lab.noisy"]


def test_a_global_setting_goes_with_the_later_calls_of_its_own_file(traced):
    assert [step.args for step in sample(traced, "scaled", "README.md").settings] == [{"scale": 5}]
    assert not sample(traced, "right").settings
    assert sample(traced, "set_scale").expected.void


def test_a_callback_becomes_text_with_the_values_around_it(traced):
    assert sample(traced, "apply").steps[-1].args["function"] == {"$kind": "function", "value": "lambda x: 3 * x"}


def test_a_file_that_the_evidence_made_is_kept_and_the_source_is_not_changed(traced):
    toolkit = traced[0]
    assert (toolkit.files / sample(traced, "total").steps[-1].args["path"]).read_text() == "1\n2"
    assert not (toolkit.source / "made.txt").exists()


def test_a_call_under_a_mock_cannot_be_replayed(traced):
    assert (sample(traced, "mocked").steps, sample(traced, "mocked").reason) == ([], "it was recorded under a mock")


def test_a_crash_or_a_missing_module_costs_one_statement(traced):
    problems = {each.where: each for each in traced[1].problems}
    assert "crashed" in problems["examples/crash.py"].message and sample(traced, "survivor").steps
    assert problems["examples/lacking.py"].kind == "missing_module"


def test_data_that_a_makefile_generates_is_made_and_kept(traced):
    made = sample(traced, "lines")
    assert made.checked and (traced[0].files / made.steps[-1].args["path"]).read_text() == "1\n2\n3\n"


def test_a_tutorial_without_its_data_runs_on_what_the_repository_ships_and_is_then_not_the_authors(traced):
    found = sample(traced, "longest")
    assert (found.origin.kind, found.steps[-1].args) == ("rule", {"path": "tests/data/plots.csv"})


def traced_for(tmp_path, files, seconds):
    """With too many files for all to be run."""
    others = {f"tests/test_other{n}.py": "import lab\ndef test_it():\n    lab.right(1)\n" for n in range(20)}
    files = {name: FILES[name] for name in ("pyproject.toml", "lab/__init__.py")} | others | files
    return trace(tmp_path, files, Scope(seconds))


def test_a_test_that_has_shown_its_tool_is_left_without_blame_and_confirms_nothing(tmp_path):
    code = "import lab, time\ndef test_it():\n    assert lab.passing(1) == 8\n    time.sleep(600)\n"
    found = traced_for(tmp_path, {"tests/test_passing.py": code}, 100)
    assert sample(found, "passing").steps and not sample(found, "passing").checked
    assert not [each for each in found[1].problems if each.where == "tests/test_passing.py"]


def test_a_test_that_is_slow_to_reach_its_tool_is_waited_for(tmp_path):
    code = "import lab, time\ndef test_it():\n    time.sleep(1.6)\n    assert lab.passing(1) == 8\n"
    assert sample(traced_for(tmp_path, {"tests/test_passing.py": code}, 100), "passing").checked


def test_a_sample_that_is_lost_in_endless_compiled_code_is_sought_elsewhere(tmp_path):
    endless = "import itertools, lab\ndef test_it():\n    assert lab.passing(1) == 8\n    sum(itertools.repeat(0))\n"
    files = {"tests/test_passing.py": endless, "examples/use.py": "import lab\nlab.passing(2)\n"}
    found = traced_for(tmp_path, files, 9)
    assert sample(found, "passing").origin.file == "examples/use.py"
    assert "ran out of time" in next(each.message for each in found[1].problems if "test_passing" in each.where)
