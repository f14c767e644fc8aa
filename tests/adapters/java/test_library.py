"""A Maven project, converted and then called with inputs that its authors never used."""

import json
import math
import subprocess
from pathlib import Path

import pytest
from support.served import kind, served

from toolrosella.adapters.java.rendering import render

ORBIT, SERIES = "org.lab.orbits.Orbit", "org.lab.orbits.Series"


@pytest.fixture(scope="module")
def toolkit(converted):
    return converted("orbits")


@pytest.fixture(scope="module")
def tools(toolkit):
    return {tool.target.removeprefix("org.lab.orbits."): tool for tool in toolkit.manifest.tools}


@pytest.fixture(scope="module")
def java(toolkit, tmp_path_factory):
    with served(toolkit, tmp_path_factory.mktemp("java")) as client:
        yield client


def test_statuses_follow_the_evidence(toolkit, tools):
    assert toolkit.manifest.converted
    confirmed = {name for name, tool in tools.items() if tool.status == "confirmed"}
    assert confirmed == {"Series.gap", "Series.label", "Series.slope", "Series.next"}
    reproduced = {name for name, tool in tools.items() if tool.status == "reproduced"}
    # `mean` is called only by a test that fails, and `resonant` only by a snippet that continues another.
    assert reproduced >= {"Series.mean", "Orbit.resonant", "Orbit.period", "Orbit.raise", "Orbit.laps", "Period"}
    assert reproduced >= {"Series.jitter", "Series.normalize", "Series.periods", "Series.save", "Series.later"}
    assert tools["Series.quit"].status == "untested"


def test_a_receipt_repeats_the_changes_to_its_objects(toolkit):
    receipt = next(each for each in toolkit.receipts() if each.target == f"{SERIES}.gap")
    assert [step.tool.rpartition(".")[2] for step in receipt.steps] == ["Orbit", "Orbit", "raise", "raise", "gap"]
    assert (receipt.origin.file, receipt.origin.line) == ("src/test/java/org/lab/orbits/OrbitTest.java", 22)


def test_javadoc_and_types_describe_a_tool(tools):
    assert tools["Orbit.resonant"].description.startswith("The Orbit whose period is ratio times this one's.")
    assert "km^3/s^2" in tools["Orbit"].input_schema["properties"]["mu"]["description"]
    period = tools["Orbit.period"].input_schema
    assert (period["required"], period["properties"]["unit"]["enum"]) == (["self"], ["SECONDS", "HOURS"])
    assert not tools["Orbit.getRadius"].does_work


def test_one_result_is_passed_to_another_method(java):
    built = java.reply(f"{ORBIT}.resonant", self={"mu": 1, "radius": 1}, ratio=8)
    assert built["result"]["value"] == {"radius": 4, "laps": 0}
    assert java.result(f"{ORBIT}.laps", self=built["handle"]) == 1  # showing the object did not call it
    assert java.result(f"{SERIES}.gap", inner=built["self"], outer=built["handle"]) == 3
    java.reply(f"{ORBIT}.raise", self=built["handle"], kilometres=5)
    assert java.result("inspect", handle=built["handle"], path="radius") == 9
    assert java.result(f"{SERIES}.periods", orbits=[built["self"]]) == {"1.0 km": 2 * math.pi}
    assert java.error("inspect", handle=built["handle"], path="mu").startswith("KeyError")
    assert java.error("inspect", handle=built["handle"], path="class").startswith("KeyError")


def test_json_becomes_the_declared_type(java):
    assert java.result(f"{SERIES}.label", value=3) == "int 3"
    assert java.result(f"{SERIES}.label", value=2**40) == f"long {2**40}"
    assert java.result(f"{SERIES}.mean", values=[kind("scalar", 1.0, dtype="float64"), 2]) == 1.5
    assert java.result(f"{SERIES}.label", value=kind("typed", 3, type="long")) == "long 3"
    assert java.result(f"{SERIES}.mean") == "NaN"
    assert java.result(f"{SERIES}.slope", f=kind("function", "lambda x: -x**2 + sqrt(4) * x"), x=3) == -4
    assert java.result(f"{SERIES}.jitter", value=0, random=5) == java.result(f"{SERIES}.jitter", value=0, random=5)
    assert java.result(f"{SERIES}.later", start="2024-02-28T23:00+01:00", wait="P2D") == "2024-03-01T22:00:00Z"
    assert java.result(f"{SERIES}.normalize", values=[2, 6]) == {"values": [0.5, 1.5]}


def test_tables_are_read_and_written(java):
    (java.folder / "heights.csv").write_bytes(b"\xef\xbb\xbfname;km\r\na;1,5\r\nb;4,5\r\n")
    assert java.result(f"{SERIES}.mean", values=kind("array", "heights.csv", column="km")) == 3
    (java.folder / "heights.dat").write_text('"","km"\n"1",1\n"2",4\n"3",2.5\n"Total",7.5\n')
    assert java.result(f"{SERIES}.mean", values="heights.dat") == 2.5
    scaled = java.handle(f"{SERIES}.normalize", values=[2, 6])
    saved = java.reply("inspect", handle=scaled, path="values", save="scaled.csv")
    assert Path(saved["files"][0]).read_text().split() == ["value", "0.5", "1.5"]
    assert java.result("operate", op="len", args=[saved["handle"]]) == 2


def test_a_long_result_is_a_preview_with_a_handle(java):
    reply = java.reply(f"{SERIES}.normalize", values=list(range(20001)))
    assert reply["result"]["truncated"] and len(json.dumps(reply)) < 12_000
    assert java.result("inspect", handle=reply["handle"], path="values[-1]") == 2


def test_cancelling_keeps_the_process(java):
    java.result(f"{SERIES}.pause", seconds=0)
    java.cancel(f"{SERIES}.pause", seconds=200)
    assert java.result(f"{SERIES}.mean", values=[1, 2]) == 1.5


def test_failures_are_errors_in_their_own_words(java):
    assert java.error(ORBIT, mu=1, radius=-1).startswith("IllegalArgumentException: The radius must be positive.")
    assert "does not fit" in java.error(f"{SERIES}.label", value=2**70)
    assert "(Orbit inner, Orbit outer)" in java.error(f"{SERIES}.gap", inner=1, outer=2)
    assert "Math has no function" in java.error(f"{SERIES}.slope", f=kind("function", "x -> System.exit(1)"), x=1)
    assert java.error("java.lang.Runtime.getRuntime").startswith("UnknownTool")
    assert "exited with status 3" in java.error(f"{SERIES}.quit")
    assert java.error(f"{SERIES}.mean", values=[1, 2]).startswith("StateLost")
    assert java.result(f"{SERIES}.mean", values=[1, 2]) == 1.5


def test_the_main_class_is_a_command(java):
    assert java.result("Period", radius="7000").strip() == "5829"
    assert "NumberFormatException" in java.error("Period", radius="far")


def test_rendered_steps_run_with_the_library_alone(toolkit, tools, tmp_path):
    (tmp_path / "Steps.java").write_text(render(toolkit.manifest, tools["Series.gap"].example))
    java = toolkit.expand(toolkit.manifest.workers["java"].command[0])
    command = [java, "-XX:TieredStopAtLevel=1", "-cp", toolkit.folder / "java/classes", tmp_path / "Steps.java"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "[100.0]\n"


def test_map_runs_its_items_in_order_and_code_is_refused(java):
    table = java.result("map", tool=f"{SERIES}.label", args={"value": {"$item": "n"}}, over={"grid": {"n": [3, 2**40]}})
    assert [row["result"] for row in table] == ["int 3", f"long {2**40}"]
    orbit = java.handle(f"{ORBIT}.resonant", self={"mu": 1, "radius": 1}, ratio=8)
    args = {"self": orbit, "kilometres": {"$item": "n"}}
    assert "changes its object" in java.error("map", tool=f"{ORBIT}.raise", args=args, over={"grid": {"n": [1, 2]}})
    assert "no Python or R process" in java.error("run_code", code="1")
