"""A language is one folder. This one's programs are files of shell arithmetic."""

import sys

import pytest
from support.programs import calls, tools_of, write

from toolrosella import adapters
from toolrosella.convert.conversion import convert
from toolrosella.sharing.history import history_as_code
from toolrosella.toolkit.store import Store

ADAPTER = """
from toolrosella.adapters.base import Language
from toolrosella.adapters.programs.environment import programs_worker
from toolrosella.adapters.programs.rendering import render
from toolrosella.evidence.model import Environment, Programs, Survey
from toolrosella.evidence.program import Argument, Program
from toolrosella.toolkit.findings import CodeReport


def survey(context, report, environment):
    sides = [Argument(name=name, type="integer", required=True) for name in ("width", "height")]
    found = [
        Program(name=file.name, command=["sh", "{toolkit}/source/" + file.name], arguments=sides, described=True)
        for file in context.toolkit.source.glob("*.sum")
    ]
    return Survey(programs=Programs(worker="sums", found=found))


ADAPTER = Language(
    name="sums",
    title="Sums",
    suffix=".sum",
    comment="##",
    applies=lambda source: any(source.glob("*.sum")),
    analyze=lambda context, hints: CodeReport(language="sums"),
    build=lambda context, report, hints: Environment(workers={"sums": programs_worker(language="sums")}),
    survey=survey,
    render=lambda manifest, steps, folder: render(manifest.tools[0], steps[0].args),
)
"""
REPOSITORY = {"area.sum": 'echo "area $(($1 * $2))"\n', "README.md": "# Plots\n\n```sh\n./area.sum 3 4\n```\n"}


@pytest.fixture
def sums(tmp_path, monkeypatch):
    folder = write(tmp_path / "adapters", {"sums/__init__.py": "", "sums/adapter.py": ADAPTER})
    monkeypatch.setattr(adapters, "__path__", [*adapters.__path__, str(folder)])
    monkeypatch.setenv("TOOLROSELLA_HOME", str(tmp_path / "home"))
    yield
    for name in ("sums", "sums.adapter"):
        del sys.modules[f"toolrosella.adapters.{name}"]


def test_a_new_folder_makes_a_language_that_is_converted_called_and_written_down(sums, tmp_path):
    assert convert(write(tmp_path / "plots", REPOSITORY)).failure is None
    toolkit = Store.default().open("plots")
    assert tools_of(toolkit)["area.sum"].status == "reproduced"

    (reply,) = calls(toolkit, tmp_path / "plots", [("area.sum", {"width": 6, "height": 7})])
    assert reply["result"].strip() == "area 42"
    script = history_as_code("plots")
    assert script.startswith("## The calls") and script.endswith("area.sum 6 7\n")
    assert adapters.language_of(".SUM") == "sums"
