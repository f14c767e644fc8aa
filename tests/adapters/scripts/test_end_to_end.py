import json
from pathlib import Path

import pytest
from support.trees import write_tree

from toolrosella.api import Store, convert, run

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


def test_a_script_that_reads_what_others_write_is_verified_after_them(tmp_path):
    files = {
        "c_report.py": "mean = float(open('out/mean.txt').read())\ntwice = 2 * mean\nprint(twice)",
        "b_average.py": "xs = list(map(int, open('counts.txt')))\nimport os\nos.makedirs('out', exist_ok=True)\n"
        "print(sum(xs) / len(xs), file=open('out/mean.txt', 'w'), flush=True)",
        "a_count.py": "n = 4\nwith open('counts.txt', 'w') as out:\n    print(*range(n), sep='\\n', file=out)",
        "stray.py": "print(open('absent.txt').read())",
    }
    write_tree(tmp_path / "pipeline", files)
    store = Store(tmp_path / "store")
    convert(tmp_path / "pipeline", store=store)
    tools = {tool.target: tool for tool in store.open("pipeline").manifest.tools}
    assert {name: tools[name].status for name in files} == dict.fromkeys(files, "reproduced") | {"stray.py": "untested"}
    example = tools["c_report.py"].example
    assert len(example) == 3
    example[0].args["n"] = 11
    assert values(run("pipeline", example, store=store)[-1])["twice"] == 10
