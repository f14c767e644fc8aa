import pytest

from toolrosella.adapters.python.diagnosis import diagnose
from toolrosella.toolkit.findings import Problem
from toolrosella.toolkit.hints import Hints

LIBRARY = {
    "pyproject.toml": '[project]\nname = "opt"\nversion = "1"\ndependencies = [{}]\n'
    '[project.optional-dependencies]\nall = ["fastsolve", "gurobipy", "drawing"]\n',
    "opt/__init__.py": "def draw():\n    import drawing\n",
    "opt/solvers/__init__.py": "",
    "opt/solvers/choice.py": "def best():\n    import gurobipy\n    import fastsolve\n    import plainsolve\n",
    "examples/fast.py": "import opt, fastsolve, gurobipy, drawing\n",
}


@pytest.fixture
def build(index, builder):
    for name in ("plainsolve", "fastsolve", "gurobipy", "drawing"):
        index.wheel(name, "1.0")

    def built(required, **hints):
        files = LIBRARY | {"pyproject.toml": LIBRARY["pyproject.toml"].format(required)}
        return builder.build(files, project="path", **hints)

    return built


def extras(built):
    return set(built.environment.versions) & {"fastsolve", "gurobipy", "drawing"}


def test_a_back_end_that_only_an_example_needs_is_left_out_and_review_does_not_add_it(build):
    built = build('"plainsolve"')
    assert extras(built) == {"drawing"}
    message = "ModuleNotFoundError: No module named 'fastsolve'"
    failure = Problem(stage="observe", kind="missing_module", message=message, where="examples/fast.py")
    assert diagnose(built.context, built.report, Hints(), [failure]) == []


def test_a_back_end_is_installed_if_it_is_asked_for(build):
    assert extras(build('"plainsolve"', packages=["gurobipy"])) == {"drawing", "gurobipy"}


def test_a_library_with_no_back_end_of_its_own_gets_a_free_one(build):
    assert extras(build("")) == {"drawing", "fastsolve"}
