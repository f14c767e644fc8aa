"""Where names lead, and what is granted."""

import asyncio
import os
from pathlib import Path

import pytest
from support.clients import error_of, handle_of, reply_of, result_of

pytestmark = pytest.mark.anyio


async def test_a_users_file_is_read_only_where_granted(bench):
    file = bench.data / "in put é.txt"
    file.write_text("mine")
    for name in (file.name, str(file)):
        assert f"--read {bench.data}" in await error_of(bench.runtime(), "read", path=name)
    runtime = bench.runtime(read=bench.data)
    for name in (file.name, f"./{file.name}", f"../data/{file.name}", str(file)):
        assert await reply_of(runtime, "read", path=name) == {"result": "mine"}


async def test_a_link_out_of_a_granted_folder_leads_nowhere(bench, tmp_path):
    (tmp_path / "canary.txt").write_text("canary")
    (bench.data / "link.txt").symlink_to(tmp_path / "canary.txt")
    runtime = bench.runtime(read=bench.data)
    for name in ("link.txt", "../canary.txt"):
        assert "outside the folders" in await error_of(runtime, "read", path=name)
        assert "error" in await reply_of(runtime, "echo", value={"$kind": "table", "value": name})


async def test_the_files_of_its_own_examples_need_no_grant(bench):
    (bench.toolkit.files / "examples").mkdir()
    (bench.toolkit.files / "examples" / "sample.txt").write_text("theirs")
    assert await result_of(bench.runtime(), "read", path="examples/sample.txt") == "theirs"


async def test_new_files_land_in_the_work_folder_are_found_first_and_outlast_the_session(bench):
    (bench.data / "out.txt").write_text("mine")
    runtime = bench.runtime(read=bench.data)
    assert await result_of(runtime, "read", path="out.txt") == "mine"
    (written,) = (await reply_of(runtime, "write", path="out.txt", text="new"))["files"]
    assert await reply_of(runtime, "read", path="out.txt") == {"result": "new"}
    bench.cleanup.close()
    assert Path(written).is_relative_to(bench.store.root / "work")
    assert (Path(written).read_text(), (bench.data / "out.txt").read_text()) == ("new", "mine")


async def test_a_session_that_wrote_nothing_leaves_no_folder(bench):
    (bench.data / "sub").mkdir()
    (bench.data / "sub" / "in.txt").write_text("mine")
    runtime = bench.runtime(read=bench.data)
    await result_of(runtime, "read", path="sub/in.txt")
    bench.cleanup.close()
    assert not runtime.session.work.path.exists()


async def test_new_files_land_in_their_place_where_that_is_granted(bench):
    assert f"--write {bench.data}" in await error_of(bench.runtime(), "write", path=f"{bench.data}/a", text="x")
    runtime = bench.runtime(write=bench.data)
    for name in ("a.txt", "results/b.txt", f"{bench.data}/c.txt"):
        for text in ("first", "its own file may be replaced"):
            assert (await reply_of(runtime, "write", path=name, text=text))["files"] == [str(bench.data / name)]
            assert (bench.data / name).read_text() == text


async def test_a_result_that_landed_in_the_users_folder_is_theirs_to_edit(bench):
    runtime = bench.runtime(write=bench.data)
    await result_of(runtime, "write", path="out.txt", text="first")
    (bench.data / "out.txt").write_text("edited")
    (bench.data / "out.txt").chmod(0o600)
    assert await reply_of(runtime, "read", path="out.txt") == {"result": "edited"}
    await result_of(runtime, "write", path="out.txt", text="second")
    bench.cleanup.close()
    assert ((bench.data / "out.txt").read_text(), (bench.data / "out.txt").stat().st_mode & 0o777) == ("second", 0o600)
    assert not runtime.session.work.path.exists()


async def test_an_earlier_commands_result_can_be_granted(bench):
    (written,) = (await reply_of(bench.runtime(), "write", path="out.txt", text="earlier"))["files"]
    assert f"--read {Path(written).parent}" in await error_of(bench.runtime(), "read", path=written)
    assert await result_of(bench.runtime(read=Path(written).parent), "read", path=written) == "earlier"


async def test_a_changed_file_is_read_afresh(bench):
    runtime = bench.runtime(read=bench.data)
    for text in ("one", "three"):
        (bench.data / "in.txt").write_text(text)
        assert await result_of(runtime, "read", path="in.txt") == text


async def test_a_file_is_listed_by_the_call_that_wrote_it(bench):
    runtime = bench.runtime()
    await result_of(runtime, "add", a=1)
    reader = asyncio.create_task(reply_of(runtime, "nap", seconds=3))
    await asyncio.sleep(0.1)
    assert len((await reply_of(runtime, "write", path="out.txt", text="x"))["files"]) == 1
    assert "files" not in await reader


async def test_among_many_old_results_a_new_file_is_still_noticed(bench):
    folder = bench.data / "frames"
    folder.mkdir()
    for number in range(100):
        (folder / f"{number}.txt").touch()
    for old in (folder, bench.data):
        os.utime(old, (0, 1e9))
    runtime = bench.runtime(work=bench.data)
    assert await reply_of(runtime, "add", a=1) == {"result": 1}
    assert (await reply_of(runtime, "nap", seconds=0, then="frames/new"))["files"] == [str(folder / "new")]


async def test_a_whole_table_where_one_column_is_wanted_says_how_to_pass_one(bench):
    (bench.data / "t.csv").write_text("day,mass,size\n1,1.5,2\n2,2.5,3\n")
    table = {"$kind": "array", "value": "t.csv"}
    reply = await reply_of(bench.runtime(read=bench.data), "numpy.convolve", a=table, v=table)
    assert '"column": NAME' in reply["error"]["message"]
    assert len(reply["tables"]) == 1


async def test_a_table_is_read_by_name_reported_and_saved_again(bench):
    (bench.data / "t.csv").write_text("id;mass\n007;1,5\n008;2,5\n")
    runtime = bench.runtime(read=bench.data)
    reply = await reply_of(runtime, "total", values={"$kind": "array", "value": "t.csv", "column": "mass"})
    assert reply["result"] == 4.0
    assert reply["tables"][0]["rows"] == 2
    table = await handle_of(runtime, "echo", value={"$kind": "table", "value": "t.csv"})
    (saved,) = (await reply_of(runtime, "inspect", handle=table, save="clean.csv"))["files"]
    assert Path(saved).read_text() == "id,mass\n007,1.5\n008,2.5\n"
