"""What the tracer decides without running anything."""

import ast

import pytest

from toolrosella.guests.python.trace.api import Api
from toolrosella.guests.python.trace.checks import asserted, called_name, checked_calls
from toolrosella.guests.python.trace.jobs import EvidenceJob, EvidenceQueue
from toolrosella.guests.python.trace.quota import MOST, Quota


@pytest.mark.parametrize(
    ("code", "checked"),
    [
        ("assert fit(1) == 2", {"fit"}),
        ("x = fit(1); plot(x); self.assertEqual(x, 2)", {"fit"}),
        ("assert round(fit(1)) == 2", {"round", "fit"}),
        ("assert describe(fit(1))", {"describe"}),
        ("tank.fill(1); assert tank.level == 1", {"fill"}),
        ("assert fit(1) is not None", set()),
        ("self.assertIsInstance(fit(1), float)", set()),
        ("self.assertRaises(ValueError, fit(1))", set()),
    ],
)
def test_a_call_is_checked_only_if_an_assertion_sees_its_value(code, checked):
    tree = ast.parse(code)
    found = checked_calls(tree.body, asserted(tree.body))
    assert {called_name(node) for node in ast.walk(tree) if id(node) in found} == checked


def quota_of(*targets):
    blank = {"kind": "function", "aliases": [], "owner": "", "lifted": False, "parameters": []}
    symbols = [blank | {"target": each, "identity": each, "file": each.split(".")[1] + ".py"} for each in targets]
    return Quota(Api({"config": {}, "prefixes": [], "source": "", "symbols": symbols}))


def order(quota, *evidence):
    jobs = [EvidenceJob({"kind": kind, "file": file, "mentions": names}, quota, "") for kind, file, names in evidence]
    return [job.file for job in iter(EvidenceQueue(jobs, quota).pop, None)]


def test_the_readme_runs_first_and_then_the_evidence_of_the_best_tools():
    evidence = [("test", "b.py", ["lesser"]), ("test", "a.py", ["best"]), ("readme", "README.md", [])]
    assert order(quota_of("lab.m.best", "lab.m.lesser"), *evidence) == ["README.md", "a.py", "b.py"]


def test_a_file_whose_tools_have_enough_samples_is_not_run():
    quota = quota_of("lab.m.best", "lab.m.lesser")
    assert [quota.count("lab.m.best", True, True, [], 0) for _ in range(2)] == [True, False]
    assert order(quota, ("test", "a.py", ["best"]), ("test", "b.py", ["lesser"])) == ["b.py"]


def test_a_taught_example_is_recorded_however_many_there_are():
    quota = quota_of("lab.m.fit")
    for _ in range(MOST):
        quota.count("lab.m.fit", True, False, [], 0)
    assert [quota.wants("lab.m.fit", kind, True, []) for kind in ("test", "hint")] == [False, True]


def test_of_two_namesakes_a_file_means_the_one_that_it_is_named_after():
    meanings = quota_of("lab.gauss.fit", "lab.poisson.fit").meanings(["fit"], "tests/test_poisson.py", set())
    assert [identity for identity, _ in meanings] == ["lab.poisson.fit"]
