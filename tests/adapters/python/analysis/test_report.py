import json

import pytest
from support.trees import write_tree

from toolrosella.adapters.python.analysis import applies, read_repository
from toolrosella.toolkit.hints import Hints

PROJECT = '[project]\nname = "tides"\nversion = "1.2"\ndependencies = ["numpy"]\nscripts = {tide = "tides.cli:main"}'
NOTEBOOK = json.dumps(
    {
        "cells": [
            {"cell_type": "code", "source": ["import pandas, tides\n", "tides.range_of(2)"], "outputs": [float("nan")]}
        ]
    }
)
PACKAGE = {
    "pyproject.toml": PROJECT,
    "README.md": "Predicts the tides of any harbour.\n\n```python\nimport tides as t\nt.height(3)\n```",
    "src/tides/__init__.py": "from .core import height, range_of",
    "src/tides/core.py": '''
        """Harmonic sums."""
        import numpy
        from . import _tables

        def height(hour: float, port="Brest"):
            """Height of the water.

            >>> height(1)
            2.0
            """

        def range_of(day): ...
        def _hidden(): ...
    ''',
    "src/tides/_tables.py": "",
    "src/tides/cli.py": "def main(): ...\nif __name__ == '__main__':\n    main()",
    "src/tides/train.py": "for step in range(9):\n    fit(step)\nprint('done')",
    "tests/test_core.py": "import pytest, tides\ndef test_it(): assert tides.core.height(1)",
    "examples/tour.ipynb": NOTEBOOK,
    "CHANGES.md": ">>> tides.gone()",
}


def report_of(folder, files, **hints):
    return read_repository(write_tree(folder, files), Hints(**hints))


def test_a_package_is_read_without_running_any_of_it(tmp_path):
    canary = tmp_path / "ran"
    report = report_of(tmp_path, PACKAGE | {"setup.py": f"open({str(canary)!r}, 'w')"})
    assert not canary.exists()
    assert (report.distribution, report.version, report.packages) == ("tides", "1.2", {"tides": "src/tides"})
    assert (report.dependencies, report.entry_points) == (["numpy"], {"tide": "tides.cli:main"})
    assert {module.name: module.role for module in report.modules} == {
        "tides": "package",
        "tides._tables": "private",
        "tides.cli": "program",
        "tides.core": "library",
        "tides.train": "script",
    }
    core = next(module for module in report.modules if module.name == "tides.core")
    assert (core.summary, core.calls, core.imports) == ("Harmonic sums.", ["tides._tables"], ["numpy"])
    assert {each.target for each in report.symbols} == {"tides.core.height", "tides.core.range_of", "tides.cli.main"}


def test_every_package_that_setup_includes_is_the_librarys(tmp_path):
    setup = "setup(name='tides', packages=setuptools.find_packages(include=['tides', 'harbours.*']))"
    files = {f"{name}/__init__.py": "def f(): ..." for name in ("tides", "harbours", "drafts")}
    assert set(report_of(tmp_path, files | {"setup.py": setup}).packages) == {"tides", "harbours"}


def test_evidence_is_found_with_what_it_imports(tmp_path):
    found = {each.file: (each.kind, each.imports) for each in report_of(tmp_path, PACKAGE).evidence}
    assert found == {
        "README.md": ("readme", []),
        "examples/tour.ipynb": ("notebook", ["pandas"]),
        "tests/test_core.py": ("test", ["pytest"]),
        "src/tides/core.py": ("doctest", []),
        "src/tides/cli.py": ("script", []),
        "src/tides/train.py": ("script", []),
    }


def test_the_readme_weighs_more_than_a_notebook_and_a_test_nothing(tmp_path):
    weights = report_of(tmp_path, PACKAGE).prominence
    assert weights["tides.height"] > weights["tides.range_of"] > 0
    assert "tides.core.height" not in weights


SETUP = "from setuptools import setup\nsetup(name='tides', {})"


@pytest.mark.parametrize(
    ("files", "packages", "loose"),
    [
        (
            {"setup.py": SETUP.format("py_modules=['tides']"), "tides.py": "", "try.py": ""},
            {"tides": "tides.py"},
            False,
        ),
        ({"py/setup.py": SETUP.format(""), "py/tides/__init__.py": ""}, {"tides": "py/tides"}, False),
        ({"setup.py": "print 'old'\nsetup(name='tides')", "tides/__init__.py": ""}, {"tides": "tides"}, False),
        (
            {"setup.py": SETUP.format("package_dir={'': 'src'}"), "src/__init__.py": "", "src/tides/__init__.py": ""},
            {"tides": "src/tides"},
            False,
        ),
        ({"setup.py": SETUP.format(""), "src/__init__.py": "", "run.py": "import src"}, {"src": "src"}, False),
        (
            {"t-1.dist-info/METADATA": "Name: t", "t-1.dist-info/WHEEL": "", "A/__init__.py": "", "B/__init__.py": ""},
            {"A": "A", "B": "B"},
            False,
        ),
        (
            {"setup.py": SETUP.format("package_dir={'tides': 'src'}"), "src/__init__.py": "", "src/io/__init__.py": ""},
            {"tides": "src"},
            False,
        ),
        ({"setup.py": "o = {'name': 'ti' + 'des', 'author': 'A'}", "tides/__init__.py": ""}, {"tides": "tides"}, False),
        ({"my code/model.py": "", "my code/2 plot.py": "", "random.py": ""}, {"model": "my code/model.py"}, True),
    ],
)
def test_layouts(tmp_path, files, packages, loose):
    report = report_of(tmp_path, files)
    assert (report.packages, report.is_loose) == (packages, loose)


@pytest.mark.parametrize(
    ("code", "role"),
    [
        ("import numpy as np\nG = np.sqrt(2)\ndef f(): ...", "library"),
        ("def f(): ...\nif __name__ == '__main__':\n    f()", "library"),
        ("def f(): ...\nresult = f()", "script"),
        ("data = np.loadtxt('a.txt')", "script"),
        ("n = 2\nprint(n * 3)", "script"),
        ("args = parser.parse_args()", "script"),
        ("for i in range(3):\n\tprint i", "script"),
    ],
)
def test_loose_code_that_works_on_import_is_a_script(tmp_path, code, role):
    assert [module.role for module in report_of(tmp_path, {"model.py": code}).modules] == [role]


def test_a_bad_file_costs_only_itself(tmp_path):
    files = {
        "good.py": "def f():\r\n    'Température.'\r\n".encode("cp1252"),
        "broken.py": "def f(:",
        "binary.py": b"\0\xff",
        "deep.py": "x = " + "(" * 5000,
        "cut.ipynb": NOTEBOOK[:30],
        "pyproject.toml": "[project",
    }
    report = report_of(tmp_path, files)
    assert [(each.target, each.summary) for each in report.symbols] == [("good.f", "Temp\ufffdrature.")]
    assert [problem.where for problem in report.problems] == ["cut.ipynb", "pyproject.toml"]


def test_a_benchmark_is_no_evidence_wherever_it_lies(tmp_path):
    files = {"setup.py": "setup(name='lab')", "lab/__init__.py": ""}
    files |= dict.fromkeys(["scripts/benchmark.py", "scripts/survey.py"], "import lab\nlab.run()\n")
    assert [each.file for each in report_of(tmp_path, files).evidence] == ["scripts/survey.py"]


def test_each_project_of_a_repository_is_read(tmp_path):
    files = {
        "core/pyproject.toml": '[project]\nname = "core"\n',
        "core/src/core/__init__.py": "def mass(x): ...\n",
        "plots/setup.py": "setup(name='plots', packages=['plots'], entry_points={'console_scripts': ['p=plots:draw']})",
        "plots/plots/__init__.py": "def draw(): ...\n",
    }
    report = report_of(tmp_path, files)
    assert report.packages == {"core": "core/src/core", "plots": "plots/plots"}
    assert (report.entry_points, report.is_loose) == ({"p": "plots:draw"}, False)
    assert list(report_of(tmp_path, files, subfolder="plots").packages) == ["plots"]
    with_a_script = report_of(tmp_path, {"survey.py": "def count(x): ...\n"})
    assert {each.target for each in with_a_script.symbols} == {"core.mass", "plots.draw", "survey.count"}


def test_a_lesser_project_in_a_folder_does_not_displace_the_package_at_the_top(tmp_path):
    files = {f"ions/{name}.py": "def charge(x): ...\n" for name in ("__init__", "metals", "salts")}
    files |= {"extra/fit/setup.py": "setup(name='fit', py_modules=['fit'])", "extra/fit/fit.py": "def line(x): ...\n"}
    report = report_of(tmp_path, files)
    assert (report.distribution, set(report.packages)) == ("", {"ions", "fit"})


def test_a_repository_that_is_itself_the_package_has_each_function_once(tmp_path):
    files = {
        "pyproject.toml": '[project]\nname = "films"\n[tool.setuptools]\npackage-dir = {"films" = "."}\n',
        "__init__.py": "from .core import *\n",
        "core.py": "def reflect(n): ...\n",
        "docs/figures.py": "def draw(): ...\n",
    }
    assert [each.target for each in report_of(tmp_path, files).symbols] == ["films.core.reflect"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["lesson.ipynb"], True),
        (["tutorial/model.py", "docs/search.js"], True),
        (["plot.py", *(f"{n}.c" for n in range(9))], True),
        (["tests/check.py", "docs/conf.py", "solver.c"], False),
        (["README.md"], False),
    ],
)
def test_python_counts_unless_it_only_tests_or_documents(tmp_path, files, expected):
    assert applies(write_tree(tmp_path, dict.fromkeys(files, ""))) is expected
