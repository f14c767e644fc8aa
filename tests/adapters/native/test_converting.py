"""A small C program, converted with no hints and called over MCP."""

import subprocess
from pathlib import Path

import pytest
from support.programs import calls, tools_of, write

from toolrosella.adapters.native.rendering import render


@pytest.fixture(scope="module")
def tally(converted):
    return converted("tallyc")


def test_statuses_follow_the_evidence(tally):
    statuses = {target: tool.status for target, tool in tools_of(tally).items() if tool.kind == "command"}
    assert statuses == {
        "tally mean": "confirmed",
        "tally scale": "reproduced",
        "tally running": "reproduced",
        "tally lines": "ran",
    }
    assert tally.manifest.converted


def test_the_usage_text_gives_the_schema(tally):
    digits = tools_of(tally)["tally mean"].input_schema["properties"]["d"]
    assert (digits["type"], digits["default"]) == ("integer", 2)
    assert tools_of(tally)["tally scale"].input_schema["required"] == ["in_txt", "factor"]


def test_new_inputs_and_failures(tally, tmp_path):
    write(tmp_path, {"mes données.txt": "10\n30\n", "empty.txt": ""})
    mean, piped, scaled, beside, crash, missing, option = calls(
        tally,
        tmp_path,
        [
            ("tally mean", {"in_txt": "mes données.txt", "d": 1}),
            ("tally mean", {"stdin": "1 2 6"}),
            ("tally scale", {"in_txt": "mes données.txt", "factor": -2, "o": "twice.txt"}),
            ("tally running", {"in_txt": str(tmp_path / "mes données.txt")}),
            ("tally mean", {"in_txt": "empty.txt"}),
            ("tally mean", {"in_txt": "absent.txt"}),
            ("tally mean", {"in_txt": "-d9"}),
        ],
    )
    assert (mean["result"], piped["result"]) == ("20.0\n", "3.00\n")
    assert Path(scaled["files"][0]).read_text() == "-20\n-60\n"
    assert beside["result"] == {"mes données.txt.sums": "10\n40\n"}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["empty.txt", "mes données.txt"]
    assert "SIGABRT" in crash["error"]["message"]
    assert "cannot open absent.txt" in missing["error"]["message"]
    assert option["error"]["type"] == "InvalidArguments"


def test_an_argument_that_reaches_a_shell_is_marked_and_guarded(tally, tmp_path):
    assert tools_of(tally)["tally lines"].effects.shell == ["in_txt"]
    assert tools_of(tally)["tally mean"].effects.shell == []
    steps = [("tally lines", {"in_txt": name}) for name in ("authors:data/heights.txt", "heights.txt; echo more")]
    plain, joined = calls(tally, tmp_path, steps, "--allow", "shell")
    assert (plain["result"].strip(), joined["error"]["type"]) == ("3", "ShellSyntax")


def test_steps_read_as_shell_lines(tally):
    steps = next(receipt.steps for receipt in tally.receipts() if receipt.target == "tally scale")
    assert render(tally.manifest, steps) == "tally scale -o doubled.txt data/heights.txt 2\n"


def test_a_script_runs_the_toolkits_own_program(tally, tmp_path):
    steps = next(receipt.steps for receipt in tally.receipts() if receipt.target == "tally scale")
    write(tmp_path, {"data/heights.txt": "1\n"})
    subprocess.run(["sh", "-c", render(tally.manifest, steps, tally.folder)], cwd=tmp_path, check=True)
    assert [float(path.read_text().split()[0]) for path in tmp_path.rglob("doubled.txt")] == [2]
