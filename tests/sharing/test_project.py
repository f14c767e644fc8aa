"""A project gives the session's numbers without ToolRosella, or says that it does not."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support.clients import anyio_backend, result_of  # noqa: F401
from support.served import kind

from toolrosella import api
from toolrosella.gateway import Gateway
from toolrosella.runtime import Policy, Session

FIXTURES = Path(__file__).parents[1] / "fixtures"


def code(text, tool="run_code", name=None, **inputs):
    return {"tool": tool, "args": {"code": text, "inputs": inputs}, "as": name}


@pytest.fixture
def ran(converted, store, tmp_path):
    (data := tmp_path / "data").mkdir()

    def run(*steps, files=()):
        for name, text in dict(files).items():
            (data / name).write_text(text)
        converted("optics")
        replies = api.run("optics", steps, policy=Policy(directory=data, read=(tmp_path,)), store=store)
        assert "error" not in replies[-1], replies
        return replies

    return run


def test_it_has_only_what_the_results_need_and_runs_anywhere(ran, store, tmp_path, cli):
    (far := tmp_path / "far.txt").write_text("100")
    replies = ran(
        code("unused = 1"),
        code("import random\nrandom.seed(3)\nscale = 2"),
        code("random.random()"),
        code(f"far = int(open({str(far)!r}).read())\nnear = sum(int(open(f'p{{n}}.txt').read()) for n in (1, 2))"),
        code(
            "total = (far + near) * scale + random.random()\nprint(total, file=open('out.txt', 'w'), flush=True)\ntotal"
        ),
        files={"p1.txt": "1", "p2.txt": "2", "diary.txt": "private"},
    )
    done = cli("history", "optics", "--project", project := tmp_path / "project", "--last", "1", "--json")
    told = json.loads(done.stdout)
    assert told["reproduces"] and {"call 5", "out.txt"} <= {*told["same"]}, done
    assert {path.name for path in (project / "inputs").rglob("*.txt")} == {"p1.txt", "p2.txt", "far.txt"}
    texts = "".join(path.read_text() for path in project.glob("*.*"))
    assert "unused" not in texts and str(tmp_path) not in texts and str(store.root) not in texts

    shutil.rmtree(tmp_path / "data")
    moved = project.rename(tmp_path / "moved")
    (moved / "environments/optics/interpreter").write_text(str(store.open("optics").folder / "python/bin/python"))
    env = {"PATH": os.defpath, "PYTHONDONTWRITEBYTECODE": "1"}
    again = subprocess.run([moved / "run.sh"], env=env, capture_output=True, text=True)
    assert again.stdout.split()[-1] == repr(replies[-1]["result"]), again


def test_a_result_that_does_not_come_again_is_named(ran, store, tmp_path):
    ran(code("import random\nrandom.random()"), code("6 * 7"))
    project = api.history_as_project(tmp_path / "project", "optics", store=store)
    assert not project.reproduces and project.different[0].startswith("call 1") and project.same == ["call 2"]
    assert "DIFFERENT: call 1" in (tmp_path / "project/README.md").read_text()


def test_a_log_that_was_saved_beside_a_reply_is_not_awaited(ran, store, tmp_path):
    assert ran(code("import sys\nprint('bad row ' * 300, file=sys.stderr)\n6 * 7"))[-1]["files"]
    project = api.history_as_project(tmp_path / "project", "optics", store=store)
    assert (project.same, project.different) == (["call 1"], [])


def test_a_secret_or_a_changed_input_gives_no_project(ran, store, tmp_path):
    ran(code("password = 'hunter2hunter2'\nlen(password)"))
    with pytest.raises(api.ToolRosellaError, match=r"01-optics\.py \(line") as refusal:
        api.history_as_project(tmp_path / "project", "optics", store=store)
    assert "hunter2" not in str(refusal.value)
    ran(code("open('a.txt').read()"), files={"a.txt": "1"})
    (tmp_path / "data/a.txt").write_text("2")
    with pytest.raises(api.ToolRosellaError, match="has changed"):
        api.history_as_project(tmp_path / "project", "optics", store=store)
    assert not (tmp_path / "project").exists()


def test_values_go_from_python_to_r_and_back(ran, converted, store, tmp_path):
    converted("quadrat")
    replies = ran(
        code("counts = [3, 1, 4]\ncounts", name="counts"),
        {"tool": "quadrat:simpson", "args": {"counts": {"$step": "counts"}}, "as": "index"},
        code("mean(t$y) / 3", "quadrat:run_code", t=kind("table", "t.csv")),
        {
            "tool": "map",
            "args": {"steps": [code("n * sum(counts)", n={"$item": "n"})], "over": {"grid": {"n": [1, 2]}}},
        },
        code("index * sum(counts)", index={"$step": "index"}),
        files={"t.csv": "A title\n\nx,y\n1,2\n2,5\n"},
    )
    project = api.history_as_project(tmp_path / "project", store=store)
    assert project.scripts == ["01-optics.py", "02-quadrat.R", "03-optics.py"]
    assert (project.same, project.different) == (["call 1", "call 3", "call 4", "call 5"], [])
    assert repr(replies[-1]["result"])[:8] not in "".join(each.read_text() for each in tmp_path.glob("project/0*"))


@pytest.mark.anyio
async def test_a_client_gets_one_in_the_work_folder(converted, store, tmp_path):
    converted("optics")
    with Session("gateway", Policy(directory=tmp_path), store) as session, Gateway(session) as gateway:
        await result_of(gateway, "run_code", toolkit="optics", code="1 / 8")
        project = await result_of(gateway, "write_project")
    assert project["same"] == ["call 1"] and Path(project["folder"], "run.sh").is_file()


def test_code_gets_a_table_library_without_losing_its_variables(store, tmp_path):
    """It is converted anew, since the library stays with the toolkit."""
    assert not api.convert(FIXTURES / "optics", name="lean", store=store).failure
    before = store.open("lean").manifest
    assert "pandas" not in before.versions
    (tmp_path / "t.csv").write_text("y\n1\n4\n")
    steps = [
        code("scale = 2"),
        code("float(t.y.mean()) * scale", t=kind("table", "t.csv")),
        {"tool": "operate", "args": {"op": "str", "args": [kind("table", "t.csv")]}},
        code("import networkx"),
    ]
    _, mean, as_for_tools, missing = api.run("lean", steps, policy=Policy(directory=tmp_path), store=store)
    assert mean["result"] == 5 and "pandas==" in mean["warnings"][0]
    assert as_for_tools["result"].startswith("{") and "--with PACKAGE" in missing["error"]["message"]
    assert store.open("lean").manifest == before
    project = api.history_as_project(tmp_path / "project", "lean", store=store)
    assert project.same == ["call 2", "call 3"], project
    assert "pandas==" in (tmp_path / "project/environments/lean/for-code.txt").read_text()
