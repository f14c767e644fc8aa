"""Tables on their way into R, out of it, and into its scripts."""

import asyncio
import os
import subprocess

import pytest
from support.clients import workspace  # noqa: F401
from support.served import kind, served

from toolrosella.api import history_as_code
from toolrosella.guests.protocol.table_forms import likeness
from toolrosella.runtime import Policy, Runtime, Session
from toolrosella.runtime.calls import Caller

FILES = {
    "numbered.log": '"","a","b"\n"1",1.5,2\n"2",3,4\n',
    "days.csv": "k;d;v;w\nx;01.02.2024;1.234;0,5\ny;01.03.2024;2.345;0,123456789012345\n",
    "local.csv": "d,t\n2024-03-30T00:30+01:00,00:30:00\n2024-03-31T12:00+02:00,36:00:00\n",
}


@pytest.fixture(scope="module")
def toolkit(converted):
    return converted("quadrat")


def test_the_examples_tables_are_recorded(toolkit):
    takes = next(tool for tool in toolkit.manifest.tools if tool.target == "quadrat::growth").binding["takes"]
    assert likeness(takes["data"], "table").columns.keys() >= {"height", "year"}


def test_a_script_gets_each_table_as_the_call_did(toolkit, tmp_path):
    for name, content in FILES.items():
        (tmp_path / name).write_text(content)
    tables = [
        kind("array", "numbered.log"),
        kind("table", "days.csv", index="k", dates=["d"]),
        kind("array", "days.csv", column="v"),
        kind("table", "local.csv", dates=["d"]),
    ]
    with served(toolkit, tmp_path) as r:
        r.error("base::sqrt", x="a")
        shown = [r.reply("utils::str", object=table, **{"digits.d": 17})["stdout"] for table in tables]
    assert "num [1:2, 1:2] 1.5 3 2 4" in shown[0]
    assert 'Date, format: "2024-02-01" "2024-03-01"' in shown[1]
    assert "1234 2345" in shown[2]
    assert all(word in shown[3] for word in ("2024-03-30 00:30:00", "1800 129600", "difftime"))
    rscript, env = (
        toolkit.expand(toolkit.manifest.workers["r"].command[0]),
        {"R_LIBS": str(toolkit.folder / "r-library")},
    )
    (tmp_path / "again.R").write_text(history_as_code(session=r.session))
    done = subprocess.run([rscript, "again.R"], cwd=tmp_path, env=os.environ | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert all("".join(each.split()) in "".join(done.stdout.split()) for each in shown)


def test_times_keep_their_day(toolkit, tmp_path):
    with served(toolkit, tmp_path) as r:
        for times in (["2024-03-30T00:30+05:30"], ["2024-03-30T00:30+01:00", "2024-03-31T12:00+02:00"]):
            assert "2024-03-30 00:30" in str(r.result("base::format", x=kind("datetime", times)))


@pytest.mark.parametrize("rows", [5, 1500])
def test_labelled_tables_cross_between_python_and_r(toolkit, workspace, rows):  # noqa: F811
    genes = [f"g{at}" for at in range(rows)]
    dose = kind("categorical", ["low", "high"] * rows, categories=["low", "high"], ordered=True)
    dose["value"] = dose["value"][:rows]
    frame = kind("table", {"n": list(range(rows)), "dose": dose}, index=kind("index", genes) | {"name": "gene"})
    frame["columns"] = kind("index", ["n", "dose"]) | {"name": "field"}

    async def cross(python, r):
        async def made(runtime, tool, **args):
            content = (await runtime.call(tool, args, Caller(keep=True))).content
            assert "error" not in content, content
            return content

        there = (await made(r, "utils::head", n=rows, x=(await made(python, "echo", value=frame))["handle"]))["handle"]
        assert (await made(r, "base::ncol", x=there))["result"] == 2
        back = (await made(python, "echo", value=there))["handle"]
        assert (await made(python, "inspect", handle=back, path="loc['g3', 'n']"))["result"] == 3
        assert (await made(python, "inspect", handle=back, path="dose.cat.categories"))["result"] == ["low", "high"]
        matrix = (await made(r, "stats::model.matrix", object=kind("formula", "~ n"), data=there))["handle"]
        back = (await made(python, "echo", value=matrix))["handle"]
        assert (await made(python, "inspect", handle=back, path="loc['g3', 'n']"))["result"] == 3

    policy = Policy(directory=workspace.data)
    with (
        Session("both", policy, workspace.store) as session,
        Runtime(workspace.toolkit, policy, session=session) as python,
        Runtime(toolkit, policy, session=session) as r,
    ):
        asyncio.run(cross(python, r))


def test_integers_that_overflow_are_no_success(toolkit, tmp_path):
    with served(toolkit, tmp_path) as r:
        assert "overflowed" in r.error("operate", op="mul", args=[kind("integer", 100_000)] * 2)
