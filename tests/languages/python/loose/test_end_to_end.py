import json
from pathlib import Path

import pytest

NOTEBOOK = "01 Heat équation.ipynb"


@pytest.fixture
def call(converted, cli, tmp_path):
    def reply(fixture, tool, **args):
        converted(fixture)
        done = cli("call", fixture, tool, "--args", json.dumps(args), "--json", cwd=tmp_path)
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)

    return reply


def values(reply):
    return reply["result"].get("value", reply["result"])


def test_a_scripts_own_run_verifies_it_and_guesses_verify_nothing(converted):
    toolkit = converted("fieldwork")
    statuses = {tool.target: tool.status for tool in toolkit.manifest.tools}
    verified = ["bucket.py", "bucket.outflow", "bucket.simulate", "pond.py", "pond.Pond.grow", "soils.capacity"]
    assert {statuses[target] for target in verified} == {"reproduced"}
    assert {statuses[target] for target in ("gauge.discharge", "ask.to_inches", "soils.remember")} == {"ran"}
    said = {problem.message for problem in toolkit.conversion().problems}
    assert "ask.py is not run as a whole, because it waits for typed input." in said


def test_a_script_runs_on_the_callers_file_and_settings(call, tmp_path):
    (tmp_path / "my rain.txt").write_text("8\n0\n")
    reply = call("fieldwork", "bucket.py", rain_file="my rain.txt", leak=0.25, start=0)
    assert values(reply) == {"total": 3.5, "flows": [2.0, 1.5], "rain": [8.0, 0.0]}
    assert [Path(file).read_text() for file in reply["files"]] == ["2.0 1.5"]


def test_a_lifted_function_takes_globals_and_does_not_run_its_script(call):
    assert call("fieldwork", "bucket.simulate", days=[8, 0], leak=0.25, start=0) == {"result": [2.0, 1.5]}


def test_a_module_finds_its_data_and_hands_over_what_it_writes(call):
    assert call("fieldwork", "soils.capacity", soil="sand", depth=50)["result"] == 5
    assert [Path(file).read_text() for file in call("fieldwork", "soils.remember", note="dry")["files"]] == ["DRY"]


def test_a_notebook_gives_values_and_a_figure_for_each_cell_that_draws(call, converted):
    assert {tool.status for tool in converted("lessons").manifest.tools} == {"reproduced"}
    reply = call("lessons", NOTEBOOK, nx=7, nt=1, r=0.1)
    assert values(reply)["cell_8"] == pytest.approx(0.8)
    assert [Path(file).read_bytes()[1:4] for file in reply["files"]] == [b"PNG", b"PNG"]
    assert "These cells failed, as they do with the authors' settings: 6." in reply["warnings"][0]
