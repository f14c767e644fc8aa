"""The judgements that need no installing."""

from datetime import date

import pytest

from toolrosella.adapters.python.environment import interpreters, names
from toolrosella.packages.failures import advice, classify, telling_lines


@pytest.mark.parametrize(
    ("requires", "day", "named", "expected"),
    [
        ("", None, None, 10),
        ("", date(2017, 9, 12), None, 6),
        ("", date(2021, 1, 1), None, 8),
        ("", date(2025, 6, 1), None, 11),
        (">=3.12", date(2025, 6, 1), None, 12),
        (">=3.6.*,<3.9", date(2025, 6, 1), None, 8),
        ("", date(2025, 6, 1), 9, 9),
        ("==2.7", date(2017, 1, 1), None, 6),
    ],
)
def test_the_python_of_the_time(monkeypatch, requires, day, named, expected):
    monkeypatch.setattr(interpreters, "installed", lambda minor: None)
    assert interpreters.candidates(requires, day, named)[0] == expected


def test_an_installed_python_of_the_time_comes_before_one_that_must_be_fetched(monkeypatch):
    monkeypatch.setattr(interpreters, "installed", lambda minor: minor == 12)
    assert interpreters.candidates("", date(2025, 6, 1), None)[0] == 12
    assert interpreters.candidates("", date(2021, 1, 1), None)[0] == 8


@pytest.mark.parametrize("module", ["utils", "config", "models", "model", "data", "common", "tools", "core", "test"])
def test_names_that_repositories_give_their_own_modules_are_never_guessed(module):
    assert names.guess(module) == ""


@pytest.mark.parametrize(
    ("module", "expected"),
    [("cv2", "opencv-python"), ("Levenshtein", "python-levenshtein"), ("tensorflow", "tensorflow-gpu"), ("h5py", "")],
)
def test_an_import_is_matched_to_the_distribution_that_is_declared(module, expected):
    assert names.among(module, ["opencv-python", "python-levenshtein", "tensorflow-gpu"]) == expected


def test_condas_opencv_keeps_its_contributed_modules():
    assert names.among("cv2.optflow", [names.from_conda("opencv")]) == "opencv-contrib-python-headless"


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("ModuleNotFoundError: No module named 'x'", "missing_module"),
        ("ImportError: cannot import name 'x' from 'y'", "changed_api"),
        ("x.c:1: fatal error: hdf5.h: No such file or directory\nerror: command 'gcc' failed", "system_library"),
        ("error: command 'gcc' failed with exit code 1", "build_error"),
        ("SyntaxError: invalid syntax", "syntax"),
        ("FileNotFoundError: data/x.csv", "missing_data"),
        ("socket.gaierror: [Errno -3]", "needs_network"),
        ("AssertionError: Torch not compiled with CUDA enabled", "needs_gpu"),
        ("TclError: no display name and no $DISPLAY", "needs_device"),
        ("OSError: [Errno 28] No space left on device", "resources"),
        ("AssertionError: 1 != 2", "other"),
    ],
)
def test_kinds_of_failure(text, kind):
    assert classify(text) == kind


def test_a_missing_system_package_is_named_and_a_folders_name_is_not():
    assert "libhdf5-dev " in advice("system_library", "/home/gsl/x.c:1: fatal error: hdf5.h: No such file or directory")
    assert "gsl" not in advice("system_library", "/home/gsl/x.c:1: fatal error: hdf5.h: No such file or directory")


def test_a_long_log_keeps_its_complaint_and_its_end():
    lines = telling_lines("\n".join(["copying"] * 500 + ["error: no such type"] + ["linking"] * 500 + ["the end"]))
    assert lines.startswith("error: no such type")
    assert lines.endswith("the end")
    assert len(lines.splitlines()) <= 12
