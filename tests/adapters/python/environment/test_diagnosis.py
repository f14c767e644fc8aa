"""From failures to hints."""

import sys

import pytest

from toolrosella.adapters.python.analysis import analyze
from toolrosella.adapters.python.diagnosis import alternatives, diagnose
from toolrosella.adapters.python.environment.lock import FORMAT, Lock, LockedProject, write_lock
from toolrosella.packages.failures import classify
from toolrosella.packages.uv import Pin
from toolrosella.toolkit.findings import Problem
from toolrosella.toolkit.hints import Hints

PACKAGE = {"pyproject.toml": '[project]\nname = "motion"\nversion = "1"\n', "motion/__init__.py": "def f(): pass\n"}
INSTALLED = {"numpy": "2.1.0", "pandas": "2.2.0", "scipy": "1.15.0", "opencv-python": "4.9", "lmfit": "1.3"}


def problem(message, stage="survey", where="motion", count=1):
    return Problem(stage=stage, kind=classify(message), message=message, where=where, count=count)


def advised(context, hints, problems):
    for fix in diagnose(context, analyze(context, hints), hints, problems):
        hints = hints.plus(fix.hints)
    return hints


@pytest.fixture
def hints_for(index, builder):
    for name in ("pyyaml", "openpyxl", "torch", "sparse"):
        index.wheel(name, "1.0")

    def ask(*problems, files=None, python="3.12", hints=None):
        context = builder.context(PACKAGE | (files or {}), "2025-01-01")
        pins = [Pin(name, version) for name, version in INSTALLED.items()]
        write_lock(context.toolkit, Lock(FORMAT, python, "path", LockedProject(), packages=pins))
        return advised(context, hints or Hints(), list(problems))

    return ask


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("ModuleNotFoundError: No module named 'yaml'", Hints(packages=["pyyaml"])),
        ("ModuleNotFoundError: No module named 'utils'", Hints()),
        ("ModuleNotFoundError: No module named 'pkg_resources'", Hints(packages=["setuptools<81"])),
        ("ModuleNotFoundError: No module named 'imp'", Hints(python="3.11")),
        ("ModuleNotFoundError: No module named 'emcee'", Hints(conda=["emcee"])),  # a guess that has no wheel
        ("ModuleNotFoundError: No module named 'osgeo'", Hints(conda=["gdal"])),
        ("ModuleNotFoundError: No module named 'motion._version'", Hints(project="source")),
        ("ImportError: Missing optional dependency 'openpyxl'.", Hints(packages=["openpyxl"])),
        ("ImportError: cannot import name 'Mapping' from 'collections' (/lib/collections.py)", Hints(python="3.9")),
        ("AttributeError: module 'numpy' has no attribute 'float'.", Hints(pins=["numpy<1.24"])),
        ("AttributeError: `np.NaN` was removed in the NumPy 2.0 release.", Hints(pins=["numpy<2"])),
        ("AttributeError: 'DataFrame' object has no attribute 'append'", Hints(pins=["pandas<2"])),
        ("ImportError: cannot import name 'simps' from 'scipy.integrate'", Hints(pins=["scipy<1.14"])),
        ("AttributeError: module 'scipy.integrate' has no attribute 'simps'", Hints(pins=["scipy<1.14"])),
        ("ImportError: libgsl.so.27: cannot open shared object file: No such file", Hints(conda=["gsl"])),
        (
            "ImportError: libGL.so.1: cannot open shared object file",
            Hints(drop=["opencv-python"], packages=["opencv-python-headless"]),
        ),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'dot'", Hints(conda=["graphviz"])),
        ("sh: 1: mysolver: not found", Hints()),
        ("fixture 'mocker' not found", Hints(packages=["pytest-mock"])),
        ("FixtureLookupError: ('mocker', <FixtureRequest for <Function test_f>>)", Hints(packages=["pytest-mock"])),
        ("URLError: Temporary failure in name resolution", Hints()),
        ("ZeroDivisionError: division by zero", Hints()),
    ],
)
def test_a_failure_leads_to_its_hint_once(hints_for, message, expected):
    assert hints_for(problem(message)) == expected
    assert hints_for(problem(message), hints=expected) == expected


def test_code_for_a_newer_python(hints_for):
    assert hints_for(problem("TypeError: 'type' object is not subscriptable"), python="3.8") == Hints(python="3.9")


def test_a_module_of_the_repository_comes_before_a_guess(hints_for):
    missing = problem("ModuleNotFoundError: No module named 'sparse'")
    assert hints_for(missing, files={"lib/sparse.py": ""}) == Hints(import_roots=["lib"])


def test_an_uncurated_name_is_installed_only_if_the_repository_declares_it(hints_for):
    missing = problem("ModuleNotFoundError: No module named 'orbitkit'")
    assert hints_for(missing) == Hints()
    assert hints_for(missing, files={"requirements-dev.txt": "orbitkit"}) == Hints(packages=["orbitkit"])


def test_a_fixture_comes_from_the_declared_plugin_of_its_name(hints_for):
    missing = problem("FixtureLookupError: ('golden', <FixtureRequest>)")
    assert hints_for(missing) == Hints()
    assert hints_for(missing, files={"requirements-dev.txt": "pytest-golden"}) == Hints(packages=["pytest-golden"])


def test_a_framework_is_not_installed_for_one_example(hints_for):
    files = {f"examples/e{number}.py": "import motion\nmotion.f()" for number in range(20)}
    message = "ModuleNotFoundError: No module named 'torch'"
    assert hints_for(problem(message, "observe", "examples/e1.py"), files=files) == Hints()
    assert hints_for(problem(message, "observe", "examples/e1.py", 10), files=files) == Hints(packages=["torch"])


def test_a_variable_that_the_readme_sets(hints_for):
    files = {"README.md": "    export MOTION_UNITS=SI\n"}
    assert hints_for(problem("KeyError: 'MOTION_UNITS'"), files=files) == Hints(env={"MOTION_UNITS": "SI"})


def test_a_diagnosis_mends_a_real_environment(index, builder):
    index.wheel("numpy", "1.23.5", files={"numpy.py": "float = float"})
    index.wheel("numpy", "2.1.0", files={"numpy.py": ""})
    files = PACKAGE | {"motion/__init__.py": "import numpy\nG = numpy.float(9)\n"}
    attempt = "try:\n import motion; print(motion.G)\nexcept Exception as error: print(error)"
    built = builder.build(files, python=f"3.{sys.version_info.minor}")
    hints = advised(built.context, Hints(), [problem(built.prints(attempt))])
    assert builder.build_at(built.context, hints).prints(attempt) == "9.0"


def test_a_package_is_not_built_for_one_side_module(index, hints_for):
    index.sdist("winhooks", "1.0", {"setup.py": ""})
    files = {f"motion/part{number}.py": "" for number in range(20)} | {"requirements-dev.txt": "winhooks"}
    message = "ModuleNotFoundError: No module named 'winhooks'"
    assert hints_for(problem(message, where="motion.part1"), files=files) == Hints()
    assert hints_for(problem(message), files=files) == Hints(packages=["winhooks"])


def test_a_helper_in_a_hinted_root_is_no_reason_to_build_the_project(hints_for):
    hints, files = Hints(import_roots=["linking"]), {"linking/probe/__init__.py": "from probe.compiled import f"}
    missing = problem("ModuleNotFoundError: No module named 'probe.compiled'", where="probe")
    assert hints_for(missing, files=files, hints=hints) == hints


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("motion/../config.yaml", Hints(project="path")),
        ("config.yaml", Hints(project="path")),
        ("absent.yaml", Hints()),
    ],
)
def test_a_package_that_reads_from_its_checkout_is_run_in_place(builder, name, expected):
    context = builder.context(PACKAGE | {"config.yaml": "units: SI"}, "2025-01-01")
    write_lock(context.toolkit, Lock(FORMAT, "3.12", "source", LockedProject()))
    missing = problem(f"FileNotFoundError: No such file or directory: '/e/lib/python3.12/site-packages/{name}'")
    assert advised(context, Hints(), [missing]) == expected


@pytest.mark.parametrize(("date", "pins"), [("2019-11-06", ["numpy<1.12"]), ("2024-01-01", [])])
def test_floats_as_indices_are_old_code_or_a_mistake(builder, date, pins):
    context = builder.context(PACKAGE, date)
    write_lock(context.toolkit, Lock(FORMAT, "3.7", "path", LockedProject(), packages=[Pin("numpy", "1.17.3")]))
    failure = problem("TypeError: slice indices must be integers or None or have an __index__ method")
    assert advised(context, Hints(), [failure]).pins == pins


def offered(context, failure):
    return [fix.hints for fix in alternatives(context, analyze(context, Hints()), Hints(), failure)]


def test_what_does_not_parse_is_offered_later_pythons_and_a_missing_package_its_first_wheels(index, builder):
    index.sdist("radarkit", "1.0", {"setup.py": ""})
    index.wheel("radarkit", "2.0", date="2025-06-01")
    index.wheel("radarkit", "3.0", date="2025-09-01")
    context = builder.context(PACKAGE | {"requirements.txt": "radarkit"}, "2025-01-01")
    write_lock(context.toolkit, Lock(FORMAT, "3.8", "path", LockedProject()))
    pythons = {each.python for each in offered(context, problem("SyntaxError: invalid syntax"))} - {""}
    assert pythons == {"3.9", "3.10", "3.11", "3.12"}
    assert Hints(as_of="2025-06-01") in offered(context, problem("ModuleNotFoundError: No module named 'radarkit'"))


@pytest.mark.parametrize(("beside", "roots"), [("tools.py", ["motion"]), ("random.py", [])])
def test_a_bare_import_of_a_folder_beside_the_file_is_mended_unless_that_hides_a_module(hints_for, beside, roots):
    files = {"motion/__init__.py": "import parts.gear", "motion/parts/gear.py": "", f"motion/{beside}": ""}
    failure = problem("ModuleNotFoundError: No module named 'parts'")
    failure.log = '  File "/toolkit/source/motion/__init__.py", line 1, in <module>\n    import parts.gear\n'
    assert hints_for(failure, files=files).import_roots == roots


def test_a_line_that_fails_in_a_call_of_the_standard_library_puts_the_interpreter_in_doubt(builder):
    code = "from datetime import datetime as dt\ndt.fromordinal(day)\n"
    context = builder.context(PACKAGE | {"motion/days.py": code})
    write_lock(context.toolkit, Lock(FORMAT, "3.8", "path", LockedProject()))
    failure = problem("TypeError: only integer scalar arrays can be converted to a scalar index", "observe")
    failure.log = '  File "/job/source/motion/days.py", line 2, in <module>\n    dt.fromordinal(day)\n'
    assert Hints(python="3.7") in offered(context, failure)
