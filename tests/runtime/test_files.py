"""Where names lead, and what is granted."""

import resource
from pathlib import Path

import pytest
from support.clients import error_of, handle_of, reply_of, result_of
from support.workbench import install, tool

from toolrosella.runtime import delivery
from toolrosella.runtime.staging import relative

pytestmark = pytest.mark.anyio


async def test_a_users_file_is_read_only_where_granted(workspace):
    file = workspace.data / "in put é.txt"
    file.write_text("mine")
    for name in (file.name, str(file)):
        assert f"--read {workspace.data}" in await error_of(workspace.runtime(), "read", path=name)
    runtime = workspace.runtime(read=workspace.data)
    for name in (file.name, f"./{file.name}", f"../data/{file.name}", str(file)):
        assert await reply_of(runtime, "read", path=name) == {"result": "mine"}


async def test_a_link_out_of_a_granted_folder_leads_nowhere(workspace, tmp_path):
    (tmp_path / "canary.txt").write_text("canary")
    (workspace.data / "link.txt").symlink_to(tmp_path / "canary.txt")
    runtime = workspace.runtime(read=workspace.data)
    for name in ("link.txt", "../canary.txt"):
        assert "outside the folders" in await error_of(runtime, "read", path=name)
        assert "error" in await reply_of(runtime, "echo", value={"$kind": "table", "value": name})


async def test_the_authors_files_answer_only_to_their_own_spelling(workspace):
    (workspace.toolkit.source / "runs").mkdir()
    (workspace.toolkit.source / "runs" / "data.txt").write_text("theirs")
    runtime = workspace.runtime(read=workspace.data)
    assert await result_of(runtime, "read", path="authors:runs/data.txt") == "theirs"
    assert "authors:runs/data.txt" in await error_of(runtime, "read", path="runs/data.txt")
    (workspace.data / "runs").mkdir()
    assert await result_of(runtime, "workbench.names_in", folder="runs") == []
    (workspace.data / "runs" / "data.txt").write_text("mine")
    assert await result_of(runtime, "read", path="runs/data.txt") == "mine"
    assert "--read" in await error_of(workspace.runtime(), "read", path="runs/data.txt")
    assert "has no" in await error_of(runtime, "read", path="authors:../manifest.json")


async def test_files_that_a_call_reaches_without_naming_them_are_there(workspace):
    for folder in (workspace.data, workspace.toolkit.source):
        (folder / "sub").mkdir()
        for name, text in {
            "a.txt": "1",
            "b.txt": "2",
            "offset.txt": "3",
            "sub/list": "c.dat",
            "sub/c.dat": "4",
        }.items():
            (folder / name).write_text(text)
    offset = tool("offset", optional={"path": {"default": "offset.txt"}})
    runtime = workspace.runtime(install(workspace.store, "other", tools=[offset]), read=workspace.data)
    assert await result_of(runtime, "workbench.read_stem", stem="b") == "2"
    assert await result_of(runtime, "workbench.read_all", pattern="[ab].txt") == ["1", "2"]
    assert await result_of(runtime, "offset") == "3"
    assert await result_of(runtime, "workbench.follow", path="sub/list") == "4"
    assert await result_of(workspace.runtime(), "workbench.follow", path="authors:sub/list") == "4"


async def test_a_name_is_found_in_any_granted_folder_unless_two_have_it(workspace, tmp_path):
    (other := tmp_path / "other").mkdir()
    (other / "in.txt").write_text("granted")
    runtime = workspace.runtime(read=[other, workspace.data])
    assert await result_of(runtime, "read", path="in.txt") == "granted"
    (workspace.data / "in.txt").write_text("here")
    assert (await error_of(runtime, "read", path="in.txt")).startswith("AmbiguousName")


async def test_new_files_land_in_the_work_folder_and_outlast_the_session(workspace):
    runtime = workspace.runtime(read=workspace.data)
    reply = await reply_of(runtime, "workbench.where", path="out.txt")
    assert reply["files"] == [reply["result"]]
    assert await reply_of(runtime, "read", path="out.txt") == {"result": "here"}
    (workspace.data / "out.txt").write_text("mine")
    assert reply["result"] in await error_of(runtime, "read", path="out.txt")
    workspace.cleanup.close()
    assert [str(path) for path in runtime.session.work.path.iterdir()] == reply["files"]
    assert Path(reply["result"]).read_text() == "here"


async def test_a_result_is_replaced_only_by_a_call_that_names_it(workspace):
    runtime = workspace.runtime(allow="eval")
    replies = [await reply_of(runtime, "calculate", formula=f"write('fixed.txt', '{text}')") for text in "ab"]
    first, second = (Path(reply["files"][0]) for reply in replies)
    assert (first.read_text(), second.read_text(), await result_of(runtime, "read", path="fixed.txt")) == tuple("abb")
    assert (await reply_of(runtime, "write", path="fixed.txt", text="c"))["files"] == [str(second)]
    assert (await reply_of(runtime, "write", path=str(first), text="d"))["files"] == [str(first)]
    assert (first.read_text(), second.read_text()) == ("d", "c")


async def test_an_object_goes_on_with_the_file_that_it_was_given(workspace):
    runtime = workspace.runtime()
    made = await reply_of(runtime, "workbench.Log", path="run.log")
    for text in "ab":
        assert (await reply_of(runtime, "workbench.Log.note", self=made["handle"], text=text))["files"] == made["files"]
    assert Path(made["files"][0]).read_text() == "a\nb\n"


async def test_what_a_failed_call_wrote_neither_answers_nor_replaces(workspace):
    runtime = workspace.runtime()
    (half,) = (await reply_of(runtime, "workbench.write_then_fail", path="out.txt"))["files"]
    assert "unfinished" in await error_of(runtime, "read", path="out.txt")
    (whole,) = (await reply_of(runtime, "write", path="out.txt", text="whole"))["files"]
    await error_of(runtime, "workbench.write_then_fail", path="out.txt")
    assert await result_of(runtime, "read", path="out.txt") == Path(whole).read_text() == "whole"
    assert Path(half).read_text() == "half"


async def test_a_deleted_file_does_not_answer(workspace):
    (workspace.data / "runs").mkdir()
    (workspace.data / "runs" / "bad.txt").write_text("1")
    runtime = workspace.runtime(read=workspace.data)
    (result,) = (await reply_of(runtime, "write", path="runs/made.txt", text="2"))["files"]
    assert await result_of(runtime, "workbench.names_in", folder="runs") == ["bad.txt", "made.txt"]
    for path in (workspace.data / "runs" / "bad.txt", Path(result)):
        path.unlink()
    assert await result_of(runtime, "workbench.names_in", folder="runs") == []
    await result_of(runtime, "write", path="own.txt", text="3")
    await result_of(runtime, "workbench.remove", path="own.txt")
    assert "FileNotFoundError" in await error_of(runtime, "read", path="own.txt")


async def test_a_folder_of_many_files_is_given_whole_and_under_its_own_name(workspace, monkeypatch):
    monkeypatch.setattr(relative, "MAX_SHOWN", 2)
    (workspace.data / "runs").mkdir()
    for name in "abc":
        (workspace.data / "runs" / name).write_text(name)
    runtime = workspace.runtime(read=workspace.data)
    for _ in range(2):
        assert await result_of(runtime, "read", path="runs/a") == "a"
        assert await result_of(runtime, "workbench.names_in", folder="runs") == ["a", "b", "c"]
    assert await result_of(runtime, "shout", text="runs") == "RUNS"


async def test_on_a_full_disk_a_tool_still_gets_all_of_its_input(workspace):
    (workspace.data / "in.txt").write_text("1" * 3_000_000)
    runtime = workspace.runtime(read=workspace.data, journal=False)
    await result_of(runtime, "add", a=1)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, limits[1]))
    try:
        reply = await reply_of(runtime, "workbench.read_beside", folder=".", name="txt.ni")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "files" not in reply
    assert await result_of(runtime, "operate", op="len", args=[reply["handle"]]) == 3_000_000


async def test_a_large_result_is_not_kept_twice(workspace, monkeypatch):
    monkeypatch.setattr(delivery, "MAX_COPIED", 3)
    runtime = workspace.runtime()
    for text in ("large", "larger"):
        (path,) = (await reply_of(runtime, "write", path="out.txt", text=text))["files"]
        assert await result_of(runtime, "read", path="out.txt") == text
    assert [str(each) for each in runtime.session.work.path.rglob("out.txt") if not each.is_symlink()] == [path]


async def test_a_session_that_wrote_nothing_leaves_no_folder(workspace):
    (workspace.data / "sub").mkdir()
    (workspace.data / "sub" / "in.txt").write_text("mine")
    runtime = workspace.runtime(read=workspace.data)
    await result_of(runtime, "read", path="sub/in.txt")
    workspace.cleanup.close()
    assert not runtime.session.work.path.exists()


async def test_new_files_land_in_their_place_where_that_is_granted(workspace):
    assert f"--write {workspace.data}" in await error_of(
        workspace.runtime(), "write", path=f"{workspace.data}/a", text="x"
    )
    runtime = workspace.runtime(write=workspace.data)
    for name in ("a.txt", "results/b.txt", f"{workspace.data}/c.txt"):
        for text in ("first", "its own file may be replaced"):
            assert (await reply_of(runtime, "write", path=name, text=text))["files"] == [str(workspace.data / name)]
            assert (workspace.data / name).read_text() == text


async def test_a_result_that_landed_in_the_users_folder_is_theirs_to_edit(workspace):
    runtime = workspace.runtime(write=workspace.data)
    await result_of(runtime, "write", path="out.txt", text="first")
    (workspace.data / "out.txt").write_text("edited")
    (workspace.data / "out.txt").chmod(0o600)
    assert await reply_of(runtime, "read", path="out.txt") == {"result": "edited"}
    assert "--allow overwrite" in await error_of(runtime, "write", path="out.txt", text="second")
    await result_of(workspace.runtime(write=workspace.data, allow="overwrite"), "write", path="out.txt", text="second")
    workspace.cleanup.close()
    assert ((workspace.data / "out.txt").read_text(), (workspace.data / "out.txt").stat().st_mode & 0o777) == (
        "second",
        0o600,
    )
    assert not runtime.session.work.path.exists()


async def test_an_earlier_commands_result_can_be_granted(workspace):
    (written,) = (await reply_of(workspace.runtime(), "write", path="out.txt", text="earlier"))["files"]
    assert f"--read {Path(written).parent}" in await error_of(workspace.runtime(), "read", path=written)
    assert await result_of(workspace.runtime(read=Path(written).parent), "read", path=written) == "earlier"


async def test_a_changed_file_is_read_afresh(workspace):
    runtime = workspace.runtime(read=workspace.data)
    for text in ("one", "three"):
        (workspace.data / "in.txt").write_text(text)
        assert await result_of(runtime, "read", path="in.txt") == text


async def test_the_users_files_in_a_chosen_work_folder_are_not_replaced(workspace):
    (workspace.data / "notes.txt").write_text("mine")
    runtime = workspace.runtime(work=workspace.data)
    assert "--allow overwrite" in await error_of(runtime, "write", path="notes.txt", text="new")
    (aside,) = (await reply_of(runtime, "workbench.jot", name="notes.txt"))["files"]
    assert ((workspace.data / "notes.txt").read_text(), Path(aside).read_text()) == ("mine", "noted")


async def test_a_whole_table_where_one_column_is_wanted_says_how_to_pass_one(workspace):
    (workspace.data / "t.csv").write_text("day,mass,size\n1,1.5,2\n2,2.5,3\n")
    table = {"$kind": "array", "value": "t.csv"}
    reply = await reply_of(workspace.runtime(read=workspace.data), "numpy.convolve", a=table, v=table)
    assert '"column": NAME' in reply["error"]["message"]
    assert len(reply["tables"]) == 1


async def test_a_table_is_read_by_name_reported_and_saved_again(workspace):
    (workspace.data / "t.csv").write_text("id;mass\n007;1,5\n008;2,5\n")
    runtime = workspace.runtime(read=workspace.data)
    reply = await reply_of(runtime, "total", values={"$kind": "array", "value": "t.csv", "column": "mass"})
    assert reply["result"] == 4.0
    assert reply["tables"][0]["rows"] == 2
    table = await handle_of(runtime, "echo", value={"$kind": "table", "value": "t.csv"})
    (saved,) = (await reply_of(runtime, "inspect", handle=table, save="clean.csv"))["files"]
    assert Path(saved).read_text() == 'id,mass\n"007",1.5\n"008",2.5\n'
