"""Converting again, bad input, interruption, drift and teaching, through the command line."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest

LIBRARY = '''
def area(radius):
    """
    >>> area(2)
    12.0
    """
    return 3.0 * radius**2


def girth(radius):
    """
    >>> girth(2)
    12.5
    """
    return 6.25 * radius


def volume(radius):
    """
    >>> volume(3)
    108.0
    """
    return 4.0 * radius**3


def ring(outer, inner):
    return area(outer["radius"]) - area(inner["radius"])
'''


@pytest.fixture
def project(tmp_path):
    package = tmp_path / "rounds" / "rounds"
    package.mkdir(parents=True)
    (package / "__init__.py").write_text(LIBRARY)
    return package.parent


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def run(cli, home):
    def run(*args, code=0):
        done = cli(*args, "--json", env={"TOOLROSELLA_HOME": str(home)})
        assert (done.returncode, "\nTraceback (most" in done.stderr) == (code, False), done.stderr
        return json.loads(done.stdout)

    return run


def statuses(run):
    return {tool["target"]: tool["status"] for tool in run("tools", "rounds", "--all")}


def test_a_toolkit_from_its_making_to_its_removal(run, project, home):
    before = sorted(project.rglob("*"))
    first = run("convert", project)
    assert (first["name"], first["converted"], first["failure"], first["tools"]["confirmed"]) == (
        "rounds",
        True,
        None,
        3,
    )
    assert sorted(project.rglob("*")) == before
    assert run("convert", project)["unchanged"]
    assert [(each["name"], each["verified"]) for each in run("list")] == [("rounds", 3)]

    other = shutil.copytree(project, project.parent / "elsewhere" / "rounds")
    assert "--name" in run("convert", other, code=1)["failure"]["hint"]

    (project / "rounds" / "__init__.py").write_text("raise RuntimeError('broken')\n" + LIBRARY)
    assert "broken" in run("convert", project, code=1)["failure"]["message"]
    assert run("call", "rounds", "rounds.area", "radius=1")["result"] == 3

    run("remove", "rounds")
    assert run("list") == []
    assert list(home.glob("toolkits/*")) == list(home.glob("scratch/*")) == []


def test_verify_shows_a_result_that_has_drifted(run, project, home):
    run("convert", project)
    for module in (home / "toolkits/rounds/current").resolve().rglob("rounds/__init__.py"):
        module.unlink()  # it may be linked to a cache
        module.write_text(LIBRARY.replace("6.25", "6.2832"))
    (drift,) = run("verify", "rounds", code=1)["drifted"]
    assert (drift["target"], drift["difference"]) == ("rounds.girth", "result was 12.5, and is now 12.5664")


def test_an_update_shows_what_changed_waits_for_a_yes_and_can_be_rolled_back(run, project, home):
    run("convert", project)
    assert run("update", "rounds")["conversion"]["unchanged"]
    newer = LIBRARY.replace("6.25", "6.2832").replace("volume", "bulk").replace("area(radius)", "area(radius, n=1)")
    (project / "rounds" / "__init__.py").write_text(newer)
    done = run("update", "rounds", code=1)
    assert (done["added"], done["removed"]) == (["rounds.bulk"], ["rounds.volume"])
    assert done["changed"] == {"rounds.area": "new parameter n", "rounds.girth": "confirmed -> reproduced"}
    assert [each["difference"] for each in done["results"]] == ["result was 12.5, and is now 12.5664"]
    assert [each["message"] for each in done["failing"]] == ["Line 12 shows '12.5', and gives '12.5664'."]

    def girth():
        return run("call", "rounds", "girth", "radius=2")["result"]

    assert "no earlier version" in run("rollback", "rounds", code=1)["error"]["message"]
    assert (done["live"], girth()) == (False, 12.5)
    shown = (home / "toolkits/rounds/proposed").resolve()
    assert (run("update", "rounds", "--yes")["live"], girth()) == (True, 12.5664)
    assert (home / "toolkits/rounds/current").resolve() == shown
    run("rollback", "rounds")
    assert girth() == 12.5
    (project / "rounds" / "__init__.py").write_text(LIBRARY + "\n\ndef half(x):\n    return x / 2\n")
    assert run("update", "rounds")["live"], "an addition needs no yes"
    assert len(list(home.glob("toolkits/rounds/*/manifest.json"))) == 4, "two versions, each with its link"


def test_teaching_adds_a_tool_that_a_new_conversion_keeps(run, project, tmp_path):
    run("convert", project)
    assert statuses(run)["rounds.ring"] == "untested"
    lesson = tmp_path / "lesson.py"
    lesson.write_text("import rounds\nrounds.rings(1)\n")
    assert "has no attribute 'rings'" in run("teach", "rounds", lesson, code=1)["error"]["message"]
    lesson.write_text("import rounds\nrounds.ring({'radius': 2}, {'radius': 1})\n", encoding="utf-16", newline="\r\n")
    assert list(run("teach", "rounds", lesson)["tools"].values()) == ["ran"]
    taught = statuses(run)
    assert (taught["rounds.ring"], taught["rounds.area"]) == ("ran", "confirmed")
    run("convert", project, "--force")
    assert statuses(run) == taught


def test_an_example_that_hangs_or_crashes_costs_only_itself(run, project):
    troubles = ["while True: pass", "import os; os.abort()", "input()", "raise SystemExit(3)"]
    docstrings = "".join(f'def bad{n}():\n    """\n    >>> {line}\n    """\n' for n, line in enumerate(troubles))
    (project / "rounds" / "__init__.py").write_text(docstrings + LIBRARY)
    conversion = run("convert", project, "--budget", "12")
    assert conversion["tools"]["confirmed"] == 3
    assert any(problem["kind"] == "timeout" for problem in conversion["problems"])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interruption_leaves_the_earlier_toolkit_and_no_process(run, project, home, number):
    run("convert", project)
    (project / "README.md").write_text("```python\nimport rounds, time\ntime.sleep(100)\n```\n")
    command = [sys.executable, "-m", "toolrosella", "convert", str(project)]
    env = os.environ | {"TOOLROSELLA_HOME": str(home)}
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as process:
        assert any(line.startswith("observe") for line in process.stderr)
        while len(children := psutil.Process(process.pid).children(recursive=True)) < 2:
            time.sleep(0.05)
        process.send_signal(number)
    _, alive = psutil.wait_procs(children, timeout=10)
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []
    assert run("verify", "rounds")["held"] >= 3


@pytest.mark.parametrize(
    ("files", "words"), [({}, "empty"), ({"solve.jl": "f(x) = x"}, "Julia"), ({"notes.txt": "later"}, "no code")]
)
def test_a_repository_with_nothing_to_convert_says_why(run, tmp_path, home, files, words):
    (folder := tmp_path / "repository").mkdir()
    for name, text in files.items():
        (folder / name).write_text(text)
    failure = run("convert", folder, code=1)["failure"]
    assert words in failure["message"]
    assert failure["hint"]
    assert list(home.glob("toolkits/*")) == []


def test_a_mistake_in_the_hints_names_its_line(run, project, tmp_path):
    (hints := tmp_path / "hints.toml").write_text('python = "3.11"\npackges = ["numpy"]\n')
    assert "line 2" in run("convert", project, "--hints", hints, code=2)["error"]["message"]


def test_browsing_imports_neither_the_sdk_nor_a_model_library(converted, cli):
    converted("optics")
    for args in (["--help"], ["list"], ["tools", "optics"]):
        done = cli(*args, env={"PYTHONPROFILEIMPORTTIME": "1"})
        imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        assert (done.returncode, "argparse" in imported) == (0, True)
        assert not imported & {"mcp", "pydantic", "pydantic_ai"}
