"""The worker on real processes. Each program here is a line of `sh`."""

import os

import pytest

from toolrosella.adapters.programs.symbols import with_streams
from toolrosella.evidence.program import Argument, Program
from toolrosella.guests.python.programs.running import run
from toolrosella.guests.python.programs.worker import Worker

HANDLE = "obj_" + "1" * 32


@pytest.fixture
def worker(tmp_path, monkeypatch):
    for folder in ("work", "toolkit/source/data"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "toolkit/source/data/table.txt").write_text("original\n")
    monkeypatch.chdir(tmp_path / "work")
    worker = Worker({"toolkit": str(tmp_path / "toolkit"), "config": {}})
    yield worker
    worker.workspace.close()


def call(worker, script, *arguments, folder=None, request=None, **args):
    program = Program(name="p", command=["sh", "-c", script, "p"], arguments=list(arguments), folder=folder)
    asked = {"op": "call", "binding": with_streams(program).as_binding(), "args": args, "handle": HANDLE}
    return worker.answer(asked | (request or {}))


def witness(worker, script, *arguments, **args):
    return call(worker, script, *arguments, request={"witness": True}, **args)["witness"]


@pytest.mark.parametrize(
    ("script", "kind", "message"),
    [
        ("echo no such unit >&2; exit 3", "ExitStatus", "status 3.\nno such unit"),
        ("kill -SEGV $$", "Signal", "SIGSEGV"),
        ("echo 'Error: the table is empty'", "ProgramError", "the table is empty"),
        ("printf 'Calculation failed.' > out.tsv", "ProgramError", "Calculation failed."),
        ("echo 'usage: p FILE'", "UsageError", "usage: p FILE"),
        ("seq 9 > out.tsv; echo 'Error: 3 rows were skipped' >&2", "ProgramError", "3 rows were skipped"),
        ("seq 9000; echo 'ERROR: bad record here'; seq 9000", "ProgramError", "bad record here"),
        (
            "echo '2024-01-02 03:04:05,678 - fit - ERROR - singular' >&2; seq 9000 >&2; echo 1",
            "ProgramError",
            "singular",
        ),
        ("echo 'ERROR:root:singular' >&2; echo 1", "ProgramError", "singular"),
        ("echo 'Error in solve(x) : singular' >&2; echo 1", "ProgramError", "singular"),
        ("seq 900; echo 'cannot open x' >&2", "ProgramError", "cannot open x"),
        ("seq 900; echo ' The input directory does not exist: data/'", "ProgramError", "does not exist: data/"),
        ("echo 'step 3 diverged, aborting!'", "ProgramError", "diverged"),
        ("seq 900; echo 'STOP Could not find run.inp' >&2", "ProgramError", "Could not find run.inp"),
        ("true", "NoOutput", "no file and printed no result"),
        ("echo working >&2", "NoOutput", "working"),
        ("touch empty.txt; echo Done", "NoOutput", "only empty files"),
    ],
)
def test_failures_are_errors(worker, script, kind, message):
    error = call(worker, script)["error"]
    assert error["type"] == kind
    assert message in error["message"]


@pytest.mark.parametrize("line", ["Error: 1.2e-7", "error = 3", "Error rate 4%", "0 errors", "critical value: 1.96"])
def test_a_numeric_error_is_a_result(worker, line):
    assert call(worker, f"echo '{line}'; echo '{line}' >&2")["result"] == f"{line}\n"


def test_a_missing_file_that_a_program_does_without_is_no_failure(worker):
    assert call(worker, "echo 'Cache file not found'; echo 42")["result"].endswith("42\n")


def test_a_program_that_cannot_write_is_run_once(worker, tmp_path):
    (tmp_path / "in.txt").write_text("1\n")
    script = "echo run >> runs.txt; echo 'cannot write: read-only' >&2; exit 1"
    assert call(worker, script, Argument(name="file"), file=str(tmp_path / "in.txt"))["error"]["type"] == "ExitStatus"
    assert (tmp_path / "work/runs.txt").read_text() == "run\n"


def test_a_switch_whose_effect_an_earlier_release_did_not_record_is_refused(worker):
    center = Argument(name="center", flags=["--center"], count=0, default=True)
    assert "Convert its source again" in call(worker, "echo 1", center, center=False)["error"]["message"]
    assert call(worker, "echo 1", center)["result"] == "1\n"


def test_a_promised_file_must_be_written(worker):
    out = Argument(name="out", role="output")
    assert call(worker, "echo done", out, out="a.txt")["error"]["type"] == "MissingOutput"
    assert call(worker, 'echo 1 > "$1"', out, out="new/a.txt")["result"] == {"new/a.txt": "1\n"}


def test_a_failure_replaces_no_file(worker, tmp_path):
    (tmp_path / "work/kept.txt").write_text("earlier")
    assert "error" in call(worker, "echo half; exit 1", stdout_file="kept.txt")
    assert {path.name: path.read_text() for path in (tmp_path / "work").iterdir()} == {"kept.txt": "earlier"}


def test_long_output_is_saved_whole_and_can_be_read_in_parts(worker):
    reply = call(worker, "seq 100000")
    assert reply["result"]["truncated"]
    with open(reply["files"][0]) as file:
        assert len(file.readlines()) == 100_000
    asked = {"op": "inspect", "args": {"handle": HANDLE, "path": "[-2:]"}, "handle": "obj_" + "2" * 32}
    assert worker.answer(asked)["result"] == "99999\n100000\n"


def test_a_result_is_passed_on_as_text_or_as_a_file(worker):
    call(worker, "seq 3", request={"keep": True})
    assert call(worker, "tac", stdin=HANDLE)["result"] == "3\n2\n1\n"
    assert call(worker, 'wc -l < "$1"', Argument(name="file", role="input"), file=HANDLE)["result"].strip() == "3"


def test_a_program_works_on_a_private_copy_that_is_restored(worker, tmp_path):
    (tmp_path / "work/mine.txt").write_text("mine\n")
    script = "cat data/table.txt mine.txt > both.txt; echo changed > data/table.txt"
    first = call(worker, script, folder="")["result"]
    assert first == {"both.txt": "original\nmine\n", "data/table.txt": "changed\n"}
    (tmp_path / "work/data/table.txt").unlink()
    assert call(worker, "cat data/table.txt", folder="")["result"] == "original\n"
    assert (tmp_path / "toolkit/source/data/table.txt").read_text() == "original\n"


def test_restoring_the_copy_leaves_a_linked_folder_of_the_users_alone(worker, tmp_path):
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs/table.txt").write_text("theirs\n")
    (tmp_path / "work/data").symlink_to(tmp_path / "theirs")
    assert call(worker, "cat $1/table.txt", Argument(name="at"), folder="", at="data")["result"] == "theirs\n"
    (tmp_path / "work/data").unlink()
    assert call(worker, "cat data/table.txt", folder="")["result"] == "original\n"
    assert (tmp_path / "theirs/table.txt").read_text() == "theirs\n"


def test_standard_output_never_replaces_what_is_not_a_file(worker, tmp_path):
    os.mkfifo(tmp_path / "work/pipe")
    assert call(worker, "echo 1", stdout_file="pipe")["error"]["type"] == "InvalidArguments"
    assert (tmp_path / "work/pipe").is_fifo()


@pytest.mark.parametrize("folder", [None, "data"])
def test_a_file_takes_the_place_of_one_with_a_fixed_name(worker, tmp_path, folder):
    (tmp_path / "work/mine.txt").write_text("mine\n")
    table = Argument(name="table", role="placed", metavar="table.txt")
    assert call(worker, "cat table.txt", table, folder=folder, table="mine.txt")["result"] == "mine\n"
    assert [path.name for path in (tmp_path / "work").iterdir()] == ["mine.txt"]


@pytest.mark.parametrize("script", ["touch empty.txt; echo 0 hits", 'cat "$1"'])
def test_runs_that_prove_nothing(worker, tmp_path, script):
    (tmp_path / "work/in.txt").write_text("1\n")
    assert witness(worker, script, Argument(name="file"), file="in.txt")["void"]


def test_a_program_that_only_waits_is_stopped_early(tmp_path):
    end = run(["sleep", "200"], str(tmp_path), os.devnull, os.devnull, seconds=250, may_wait=False)
    assert end.timed_out


def test_a_file_named_like_a_variable_is_not_taken_to_be_evaluated(worker):
    script = 'printf "eval:fit(args.label, a+b)\\0" > "$TOOLROSELLA_REPORT"; echo 1'
    names = Argument(name="file"), Argument(name="formula")
    reply = call(worker, script, *names, request={"witness": True}, file="data/label.txt", formula="a+b")
    assert reply["effects"]["evaluates"] == ["formula"]


def test_a_header_printed_for_no_input_proves_nothing(worker):
    assert witness(worker, "echo name size")["void"]
    assert not witness(worker, "echo pi 3.14")["void"]


@pytest.mark.parametrize("name", ["data/table.txt", "data", "data/*.txt", "data/../data/table.txt"])
def test_a_name_that_the_user_gives_never_means_the_authors_file(worker, name):
    script = "cat $1 || cat $1/*"
    assert "error" in call(worker, script, Argument(name="file"), folder="", file=name)
    assert call(worker, "cat data/table.txt", folder="")["result"] == "original\n"
    worker.workspace.is_replay = True
    assert call(worker, script, Argument(name="file"), folder="", file=name)["result"] == "original\n"


def test_a_users_folder_is_not_mixed_with_the_authors(worker, tmp_path):
    (tmp_path / "work/data").mkdir()
    (tmp_path / "work/data/mine.txt").write_text("mine\n")
    assert call(worker, "cat $1/*", Argument(name="file"), folder="", file="data")["result"] == "mine\n"


def test_a_users_file_from_an_earlier_call_does_not_replace_the_one_that_the_code_names(worker, tmp_path):
    (tmp_path / "work/data").mkdir()
    (tmp_path / "work/data/table.txt").write_text("mine\n")
    assert call(worker, "cat $1", Argument(name="file"), folder="", file="data/table.txt")["result"] == "mine\n"
    assert call(worker, "cat data/table.txt", folder="")["result"] == "original\n"
