"""A session with scripts, notebooks and programs: values pass between them, and its script gives the same."""

import ast
import json
import os
import shutil
import subprocess
import sys

import pytest
from support.scripts import notebook
from support.trees import write_tree

from toolrosella.api import Store, convert, history_as_code, run, update

FILES = {
    "README.md": "# Doses\n\n    python scale.py 2 --by 3\n",
    "config.py": "weight = 70\nshare = 0.5\nwater = weight * share\n",
    "data/levels.txt": "4\n2\n",
    "volume.py": """
import config
from pathlib import Path

LEVELS = Path(__file__).parent / "data" / "levels.txt"


def main():
    dose, hours = 8.0, (1, 2)
    levels = [float(line) for line in LEVELS.read_text().split()]
    volume = dose / levels[0] + config.water + sum(hours)
    print('''it's \\\\ done''', volume)


if __name__ == "__main__":
    main()
""",
    "dosing.ipynb": notebook(
        "%matplotlib inline\nk, n = 0.5, 2",
        "def left(dose):\n    return dose * k**n",
        "first = left(8)\nprint(first)",
        "n = 3\nlater = left(8)\nlater + 1",
    ),
    "magic.ipynb": notebook(
        "import asyncio\nn = 1", "await asyncio.sleep(0, 2 * n)", "one = !echo 1\ntotal = _ + int(one[0])"
    ),
    "one/first.py": "import units\ndef predict(x):\n    return x * units.FACTOR\n",
    "one/units.py": "FACTOR = 10",
    "two/second.py": "import units\ndef predict(x):\n    return x * units.FACTOR\n",
    "two/units.py": "FACTOR = 1000",
    "body.py": "from config import water\n\n\ndef diluted(dose):\n    return dose / water\n",
    "level.py": "import config\nimport body\n\nlevel = body.diluted(70)\nprint(level)\n",
    "lab/factor.txt": "3",
    "lab/assay.py": """
from __future__ import annotations
import dataclasses, pickle


@dataclasses.dataclass
class Assay:
    signal: float

    def level(self):
        return self.signal * float(open("factor.txt").read())


signal = 2
level = pickle.loads(pickle.dumps(Assay(signal))).level()
print(level)
""",
    "scale.py": """
import argparse

parser = argparse.ArgumentParser()
parser.add_argument("values", type=float, nargs="+")
parser.add_argument("--by", type=float)
given = parser.parse_args()
print(sum(given.values) * given.by)
""",
}


def of(step, path):
    return {"$step": step, "path": path}


def part(step, path):
    return {"tool": "inspect", "args": {"handle": {"$step": step}, "path": path}}


@pytest.fixture(scope="module")
def doses(tmp_path_factory):
    base = tmp_path_factory.mktemp("doses")
    write_tree(base / "doses", FILES)
    store = Store(base / "store")
    assert convert(base / "doses", store=store).failure is None
    return store, base / "doses"


@pytest.mark.parametrize(
    ("steps", "answer"),
    [
        ([{"tool": "volume.py", "args": {"dose": 12, "weight": 10, "hours": [5]}, "as": "v"}, part("v", "volume")], 13),
        ([{"tool": "dosing.ipynb", "args": {"k": 2, "n_2": 1}, "as": "d"}, part("d", "cell_4")], 17),
        ([{"tool": "magic.ipynb", "args": {"n": 3}, "as": "m"}, part("m", "total")], 7),
        ([{"tool": "first.predict", "args": {"x": 2}}, {"tool": "second.predict", "args": {"x": 2}}], 2000),
        ([{"tool": "dosing.left", "args": {"dose": 8, "k": 3}}], 72),
        ([{"tool": "dosing.left", "args": {"dose": 8, "k": 3}}, {"tool": "dosing.left", "args": {"dose": 8}}], 2),
        ([{"tool": "volume.py", "as": "v"}, {"tool": "dosing.left", "args": {"dose": of("v", "levels[0]")}}], 1),
        (
            [
                {"tool": "body.diluted", "args": {"dose": 1}},
                {"tool": "level.py", "args": {"weight": 7}},
                {"tool": "level.py", "args": {"weight": 14}, "as": "l"},
                part("l", "level"),
            ],
            10,
        ),
        ([{"tool": "lab/assay.py", "args": {"signal": 4}, "as": "a"}, part("a", "level")], 12),
        ([{"tool": "lab/assay.py:Assay.level", "args": {"self": {"signal": 5}}}], 15),
    ],
)
def test_the_script_of_a_session_gives_what_its_calls_gave(doses, tmp_path, steps, answer):
    store, source = doses
    shutil.rmtree(store.root / "journal", ignore_errors=True)
    assert run("doses", steps, store=store)[-1]["result"] == answer
    command = [sys.executable, "-c", history_as_code("doses", store=store)]
    done = subprocess.run(command, cwd=shutil.copytree(source, tmp_path / "copy"), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert ast.literal_eval(done.stdout.splitlines()[-1]) == answer


def test_a_program_takes_parts_of_a_scripts_result(doses):
    steps = [
        {"tool": "volume.py", "as": "v"},
        {"tool": "scale", "args": {"values": of("v", "levels"), "by": of("v", "levels[1]")}},
    ]
    assert float(run("doses", steps, store=doses[0])[-1]["result"]) == 12


def test_a_value_is_inspected_though_the_best_tool_is_a_program(doses):
    store = doses[0]
    manifest = json.loads((file := store.open("doses").manifest_file).read_text())
    manifest["tools"].sort(key=lambda tool: tool["kind"] != "command")
    file.write_text(json.dumps(manifest))
    step = {"tool": "inspect", "args": {"handle": {"$kind": "tuple", "value": [5, 6]}, "path": "[1]"}}
    assert run("doses", [step], store=store)[0]["result"] == 6


def test_the_command_line_shows_parameters_and_how_to_write_a_list(doses, cli):
    env = {"TOOLROSELLA_HOME": os.fspath(doses[0].root)}
    assert "dose: number, default 8.0" in cli("tools", "doses", "volume.py", env=env).stdout
    assert "path: string" in cli("tools", "doses", "inspect", env=env).stdout
    assert "is a list" not in cli("call", "doses", "absent.py", "hours=1,2", env=env).stderr
    assert cli("tools", "doses", "volum.py", env=env).returncode == 1
    assert "write 'hours=[1, 2]'" in cli("call", "doses", "volume.py", "hours=1,2", env=env).stderr
    assert cli("call", "doses", "scale", "values=[1]", env=env).stderr.count("Traceback") == 1


def test_an_update_names_a_changed_default_and_a_changed_result(tmp_path):
    script = "dose = {}\nlevel = abs(dose) / {}\nprint(level)\n"
    write_tree(tmp_path / "pk", {"level.py": script.format(100, 10)})
    convert(tmp_path / "pk", store=(store := Store(tmp_path / "store")))
    (tmp_path / "pk" / "level.py").write_text(script.format(200, 20))
    done = update("pk", store=store)
    assert done.changed == {"level.py": "default of dose 100 -> 200"}
    assert [each.difference for each in done.results] == ["result['level'] was 10.0, and is now 5.0"]


def test_an_update_names_a_tool_whose_documentation_changed(tmp_path):
    script = '"""The level in {}."""\ndose = 100\nlevel = abs(dose) / 10\nprint(level)\n'
    write_tree(tmp_path / "pk", {"level.py": script.format("mg/L")})
    convert(tmp_path / "pk", store=(store := Store(tmp_path / "store")))
    (tmp_path / "pk" / "level.py").write_text(script.format("mmol/L"))
    assert update("pk", store=store).changed == {"level.py": "new documentation"}


def test_an_empty_file_of_code_is_refused(doses, cli, tmp_path):
    (file := tmp_path / "unsaved.py").write_text("\n")
    done = cli("exec", "doses", str(file), env={"TOOLROSELLA_HOME": os.fspath(doses[0].root)})
    assert done.returncode == 2 and "The code is empty" in done.stderr


def test_a_script_gives_the_same_from_the_users_folder(doses, tmp_path, monkeypatch):
    """Which has a file named like the authors', and is not the repository."""
    store = doses[0]
    write_tree(tmp_path, {"data/levels.txt": "1\n"})
    monkeypatch.chdir(tmp_path)
    shutil.rmtree(store.root / "journal", ignore_errors=True)
    steps = [{"tool": "scale", "args": {"values": [2], "by": 3}}, {"tool": "volume.py", "as": "v"}, part("v", "volume")]
    assert run("doses", steps, store=store)[-1]["result"] == 40
    done = subprocess.run([sys.executable, "-c", history_as_code("doses", store=store)], capture_output=True, text=True)
    assert (done.stdout.split()[0], done.stdout.split()[-1]) == ("6.0", "40.0"), done.stderr
