"""The benchmark of tasks by `ask` tells a right answer from a wrong one and from none."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.models import MODELS, Use, scripted_model
from support.workbench import LIBRARY

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "tasks" / "by_asking.py"
TASK = {"domain": "sums", "source": str(LIBRARY.parent), "question": "Add them.", "answer": 3.5, "rtol": 1e-9}


@pytest.mark.slow
def test_each_task_is_judged_against_its_known_answer(workspace, monkeypatch):
    (workspace.data / "terms.txt").write_text("1 2.5")
    tasks = [TASK | {"id": name, "files": ["terms.txt"]} for name in ("right", "wrong", "silent")]
    (workspace.data / "tasks.jsonl").write_text("\n".join(map(json.dumps, tasks)))
    with scripted_model(monkeypatch) as script:
        script.turns = [
            [Use("workbench:read", {"path": name}) for name in ("terms.txt", "tasks.jsonl")],
            "The sum.\n\n**ANSWER:** `3.50001`",
            "ANSWER: 3.6",
            "I could not.",
        ]
        command = [sys.executable, SCRIPT, "--model", MODELS[0], "--tasks", workspace.data / "tasks.jsonl", "--json"]
        env = os.environ | {"TOOLROSELLA_HOME": str(workspace.store.root)}
        done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert "execution success 2/3, verified success 1/3" in done.stderr
    assert [each["verified"] for each in json.loads(done.stdout)] == [True, False, False]
    own, answers = map(json.loads, script.seen[1].replies)
    assert (own["result"], answers["error"]["type"]) == ("1 2.5", "FileNotFoundError")
