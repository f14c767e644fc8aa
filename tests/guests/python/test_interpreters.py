"""The worker on the oldest and the newest Python that this machine has, with no library but the standard one."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support.pipes import PipedWorker, kind


def interpreter(versions):
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    for version in versions:
        for path in [*pyenv.glob(f"versions/{version}.*/bin/python"), shutil.which(f"python{version}")]:
            if path and subprocess.run([path, "-c", ""], capture_output=True).returncode == 0:
                return str(path)
    pytest.skip(f"There is no Python {' or '.join(versions)}.")


@pytest.mark.parametrize(
    "versions", [["3.6"], ["3.8"], ["3.16", "3.15", "3.14", "3.13"]], ids=["oldest", "3.8", "newest"]
)
def test_the_worker_serves_every_request(versions, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    with PipedWorker(tmp_path, python=interpreter(versions), replay=True) as worker:
        reply = worker.call("Tank.fill", {"self": {"volume": 8}, "amount": 2})
        assert worker.call("double", {"values": [1]}, witness=True)["witness"]["changed"] == {"values": [2]}
        assert worker.inspect(reply["self"])["result"]["value"] == {"volume": 8, "label": "tank", "level": 2.0}
        function = kind("function", "lambda v: [sqrt(v[-1]), v[:1], 'é'.upper(), None]")
        assert worker.call("apply", {"function": function, "value": [1, 4]})["result"] == [2, [1], "É", None]
        assert worker.inspect(worker.call("squares")["handle"], "[2:4]")["result"] == [4, 9]
        assert worker.inspect(kind("dict", [[[1, 2], "a"]]), "[1, 2]")["result"] == "a"
        moment = worker.call("echo", {"value": "2020-01-02T03:04+01:00"}, takes={"value": ["datetime"]})
        assert moment["result"] == "2020-01-02T03:04:00+01:00"
        assert worker.ask(op="export", value=moment["handle"], folder=str(tmp_path))["value"] == kind(
            "datetime", moment["result"]
        )
        assert worker.call("consume", {"items": kind("array", [{"a": 1}, {"a": 2}], column="a")})["result"] == 3
        assert worker.ask(op="describe", target="specimens.gather")["parameters"][2]["kind"] == "var_positional"
        assert worker.ask(op="describe", target="specimens.system")["error"]["type"] == "NotAllowed"
        assert worker.ask(op="reset") == {}
        assert worker.call("warn") == {"result": 1, "warnings": ["RuntimeWarning: out of range"]}
