"""What the tracer decides without running anything."""

import ast

import pytest
from support.trees import write_tree

from toolrosella.guests.python.trace.api import Api
from toolrosella.guests.python.trace.checks import asserted, called_name, checked_calls
from toolrosella.guests.python.trace.history import Event, History, Live
from toolrosella.guests.python.trace.inputs import Inputs
from toolrosella.guests.python.trace.jobs import Agenda, EvidenceJob
from toolrosella.guests.python.trace.quota import MOST, Quota
from toolrosella.guests.python.trace.recipe import Recipe
from toolrosella.guests.python.trace.running import best_folder
from toolrosella.guests.python.values import NotEncodable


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


def agenda(quota, files, **leads):
    """Tools whose names start with `main` are headline ones, and only the README is to run whole."""
    kinds = {"md": "readme", "py": "test", "rst": "docs"}
    evidence = [{"kind": kinds[file.split(".")[1]], "file": file, "aimed": file != "README.md"} for file in files]
    wishes = [
        {"tool": f"lab.m.{name}", "files": own, "headline": name.startswith("main"), "foremost": True}
        for name, own in leads.items()
    ]
    return Agenda([EvidenceJob(each, "") for each in evidence], wishes, quota)


def files_of(turns):
    return [turn.job.file for turn in turns]


def test_the_readme_runs_first_and_a_tool_asks_for_another_file_only_while_it_has_no_sample():
    quota = quota_of("lab.m.best", "lab.m.lesser")
    files = ["d.py", "c.py", "b.py", "a.py", "README.md"]
    rounds = agenda(quota, files, best=["a.py", "c.py"], lesser=["b.py", "d.py"]).rounds()
    assert files_of(next(rounds)) == ["README.md", "a.py", "b.py"]
    quota.count("lab.m.best", True, True, [], 0)
    assert list(map(files_of, rounds)) == [["d.py"], [], []]


def test_tools_share_a_file_that_names_both():
    rounds = agenda(quota_of("lab.m.f", "lab.m.g"), ["a.py", "b.py"], f=["a.py"], g=["b.py", "a.py"]).rounds()
    assert [(turn.job.file, turn.aims) for turn in next(rounds)] == [("a.py", ["lab.m.f", "lab.m.g"])]


def test_a_headline_tool_waits_for_a_slow_file_once_and_another_tool_never():
    plan = agenda(quota_of("lab.m.main", "lab.m.other"), ["a.rst", "b.rst"], main=["a.rst"], other=["b.rst"])
    seen = []
    for turn in (turn for turns in plan.rounds() for turn in turns):
        seen.append((turn.job.file, turn.is_patient))
        plan.was_cut_short(turn)
    assert seen == [("a.rst", False), ("b.rst", False), ("a.rst", True)]


def test_a_taught_example_is_recorded_however_many_there_are():
    quota = quota_of("lab.m.fit")
    for _ in range(MOST):
        quota.count("lab.m.fit", True, True, [], 0)
    assert [quota.wants("lab.m.fit", kind, True, []) for kind in ("test", "hint")] == [False, True]


def test_of_two_namesakes_a_file_means_the_one_that_it_is_named_after():
    meanings = quota_of("lab.gauss.fit", "lab.poisson.fit").meanings(["fit"], "tests/test_poisson.py", set(), set())
    assert [identity for identity, _ in meanings] == ["lab.poisson.fit"]


@pytest.mark.parametrize(
    "path", ['"data/a.csv"', 'os.path.join("./data/",\n "a.csv")', 'Path("data") / "a.csv"', 'HERE / "data" / "raw"']
)
def test_evidence_runs_where_the_paths_that_it_puts_together_lead_to_files(tmp_path, path):
    write_tree(tmp_path, {"data/a.csv": "", "data/raw/b.csv": "", "tests/test_a.py": ""})
    assert best_folder(str(tmp_path), "tests/test_a.py", f"read({path})") == str(tmp_path)


def test_what_a_constructor_or_method_calls_on_its_own_object_is_no_step():
    class Tank:
        pass

    history, tank = History(), Tank()
    making = Event("Tank", {})
    history.changed(tank, Event("Tank.empty", {"self": Live(tank)}))
    history.made(tank, making)
    running = Event("Tank.run", {"self": Live(tank)})
    history.changed(tank, Event("Tank.step", {"self": Live(tank)}))
    history.changed(tank, running)
    recipe = Recipe(history, Api({"config": {}, "prefixes": [], "source": "", "symbols": []}), None)
    recipe.add(Event("Tank.depth", {"self": Live(tank)}))
    recipe.add_changes()
    assert [step["tool"] for step in recipe.steps()] == ["Tank", "Tank.run", "Tank.depth"]
    assert history.settings == []


def test_no_step_takes_its_argument_from_a_later_step():
    class Zero:
        pass

    history, zero, total = History(), Zero(), Zero()
    history.made(total, Event("add", {"term": Live(zero)}))
    history.made(zero, Event("subtract", {}))
    inputs = Inputs({"output": "", "toolkit": "", "installed": {}, "source": ""})
    recipe = Recipe(history, Api({"config": {}, "prefixes": [], "source": "", "symbols": []}), inputs)
    with pytest.raises(NotEncodable, match="Zero that no public call made"):
        recipe.add(Event("show", {"value": Live(total)}))
