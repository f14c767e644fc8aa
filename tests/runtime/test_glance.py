"""A look at a user's files, through `inspect`."""

import pytest
from support.clients import error_of, reply_of, result_of

pytestmark = pytest.mark.anyio

UNTIDY = """Field trial

plot;arm;sown;a;b;c;d;v;w;x;y;e
P1;drug;2024-03-01;1,5;2,0;3,0;4,0;4,0;4,0;4,0;4,0;5,0
P2;none;2024-03-09;0,5;n/a;3,0;4,0;4,0;4,0;4,0;4,0;9,5
"""


async def test_a_table_is_shown_as_code_will_get_it_and_told_once(workspace):
    for name in ("trial.csv", "other.csv"):
        (workspace.data / name).write_text(UNTIDY.replace("Field", name), encoding="utf-16")
    runtime = workspace.runtime(read=workspace.data)
    shown = await result_of(runtime, "inspect", file="trial.csv")
    assert shown["rows"] == 2 and "trial.csv trial" in shown["notes"][0]
    assert list(shown["columns"].items())[:4] == [
        ("plot", "text P1|P2"),
        ("arm", "text drug|none"),
        ("sown", "text 2024-03-01|2024-03-09"),
        ("a, b … e (9)", "float64 0.5 to 9.5; 1 missing"),
    ]
    assert not runtime.is_awake

    async def tables_told(name):
        reply = await reply_of(runtime, "run_code", code="t.e.sum()", inputs={"t": {"$kind": "table", "value": name}})
        assert reply["result"] == 14.5
        return "tables" in reply

    assert [await tables_told(name) for name in ("trial.csv", "other.csv", "other.csv")] == [False, True, False]


async def test_other_files_and_folders(workspace):
    (workspace.data / "runs").mkdir()
    (workspace.data / "runs/a.fasta").write_text(">a\nACGT\n" * 9)
    (workspace.data / "runs/.env").write_text("KEY=1")
    (workspace.data / "broken.xlsx").write_bytes(b"PK\3\4\0\0")
    runtime = workspace.runtime(read=workspace.data)
    assert await result_of(runtime, "inspect", file=".") == {"entries": 2, "first": ["broken.xlsx", "runs/"]}
    assert await result_of(runtime, "inspect", file="runs") == {"entries": 1, "first": ["a.fasta"]}
    assert await result_of(runtime, "inspect", file="runs/a.fasta") == {"bytes": 72, "start": ">a\nACGT\n>a\nACGT"}
    assert "broken.xlsx" in (await result_of(runtime, "inspect", file="broken.xlsx"))["not_a_table"]
    assert "may hold secrets" in await error_of(runtime, "inspect", file="runs/.env")
    assert "no file" in await error_of(runtime, "inspect", file="absent.csv")
    assert "alone" in await error_of(runtime, "inspect", file="runs", path="[0]")
    assert "`handle`" in await error_of(runtime, "inspect")


@pytest.mark.parametrize("name", ["secret.txt", ".", "{data}", "{data}/secret.txt", "../data/secret.txt"])
async def test_nothing_is_shown_without_a_grant(workspace, name):
    (workspace.data / "secret.txt").write_text("private")
    reply = await reply_of(workspace.runtime(), "inspect", file=name.format(data=workspace.data))
    assert "error" in reply and "private" not in str(reply)
