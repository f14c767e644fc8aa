"""Jobs, run in the real sandbox by small guests."""

import time

import msgspec
import pytest
from support.programs import write

from toolrosella.adapters import adapters
from toolrosella.adapters.programs.environment import programs_worker
from toolrosella.evidence import recordings, runner
from toolrosella.evidence.runner import Guest, run_job
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.model import SourceInfo

OPENING = """
import json, os, sys
job = json.load(open(sys.argv[1]))
events = open(job["output"] + "/events.jsonl", "a", buffering=1)
"""
NUMBERS = msgspec.json.Decoder(int)


@pytest.fixture
def context(tmp_path):
    toolkit = Toolkit(tmp_path / "toolkit", tmp_path / "home")
    write(toolkit.source, {"data.txt": "1"})
    toolkit.home.mkdir()
    source = SourceInfo(spec="", kind="folder", key="", name="any", content_id="")
    return Context(toolkit, source, tmp_path / "scratch", tmp_path / "cache", time.monotonic() + 200)


def guest(code, **terms):
    spec = msgspec.structs.replace(programs_worker(), command=["{python}", "-I", "-S", "-c", OPENING + code])
    return Guest(spec, **terms)


def test_events_of_the_wrong_shape_and_an_unfinished_line_are_not_believed(context):
    writer = guest(r"events.write('1\n\n[]\n2\n34')")
    assert run_job(context, writer, {}, None, NUMBERS).events == [1, 2]
    assert run_job(context, writer, {}, None, NUMBERS, unreadable=0).events == [1, 0, 2]
    assert not any(context.scratch.iterdir())


def test_only_a_copy_of_the_source_can_be_changed(context):
    code = "open(job['source'] + '/data.txt', 'w').write('2'); print(1, file=events)"
    assert run_job(context, guest(code, copies_source=True), {}, None, NUMBERS).events == [1]
    refused = run_job(context, guest(code), {}, None, NUMBERS)
    assert not refused.events and "data.txt" in refused.trouble
    assert (context.toolkit.source / "data.txt").read_text() == "1"


def test_kept_inputs_are_regular_files_within_the_cap(context, monkeypatch):
    monkeypatch.setattr(runner, "MAX_KEPT_BYTES", 10)
    code = """
os.makedirs(kept := job["output"] + "/examples/a")
os.symlink(job["source"] + "/data.txt", kept + "/link")
for name in "xyz":
    with open(f"{kept}/{name}", "w") as file:
        file.write("1234")
"""
    run_job(context, guest(code), {}, None, NUMBERS)
    assert [path.read_text() for path in context.toolkit.files.glob("examples/a/*")] == ["1234", "1234"]


def test_a_file_that_ends_the_tracer_costs_only_itself(context):
    code = """
for each in job["evidence"]:
    print(json.dumps({"began": each["file"]}), file=events)
    if each["file"] == "b":
        sys.exit("No module named 'gone'")
"""
    seen = recordings.record(context, guest(code), {}, [{"file": name} for name in "abc"], 100)
    assert seen.ran == seen.run_whole == ["a", "b", "c"]
    assert [(each.where, each.kind) for each in seen.problems] == [("b", "missing_module")]


def test_advice_about_python_packages_is_given_only_for_python():
    problem = recordings.failed_evidence("a", "No module named 'gone'")
    assert "packages =" in adapters()["python"].own(problem).hint and not adapters()["r"].own(problem).hint
