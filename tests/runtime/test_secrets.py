"""Secret files stay hidden in a granted folder, and no tool changes a file outside its grants."""

import pytest
from support.clients import error_of, reply_of, result_of
from support.machine import all_backends

pytestmark = pytest.mark.anyio
KEY = "-----BEGIN PRIVATE KEY-----\nurl = https://me:token@example.org/lab.git\n"


@pytest.fixture(params=all_backends(), autouse=True)
def backend(request, monkeypatch):
    monkeypatch.setenv("TOOLROSELLA_SANDBOX", request.param)


async def unnamed(runtime, path):
    return await reply_of(runtime, "workbench.read_beside", folder=str(path.parent), name=path.name[::-1])


@pytest.mark.parametrize("grant", ["read", "write"])
async def test_no_way_leads_to_a_secret(workspace, grant):
    secrets = [
        workspace.data / name
        for name in (".env", "deep/er/.env.local", "server.key", "deep/.aws/config", ".git/config")
    ]
    for path in [*secrets, workspace.data / "deep" / "in.txt"]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(KEY)
    (workspace.data / "innocent.txt").symlink_to(secrets[0])
    runtime = workspace.runtime(**{grant: workspace.data})
    for path in [*secrets, workspace.data / "innocent.txt"]:
        assert "error" in await unnamed(runtime, path)
        for name in (str(path), str(path.relative_to(workspace.data))):
            assert "may hold secrets" in await error_of(runtime, "read", path=name)
    assert "PRIVATE" not in str(await reply_of(runtime, "workbench.read_beside", folder=".", name="vne."))
    assert (await unnamed(runtime, workspace.data / "deep" / "in.txt"))["result"] == KEY
    assert await result_of(workspace.runtime(read=[workspace.data, secrets[0]]), "read", path=".env") == KEY


async def test_files_beside_a_secret_come_and_go_as_usual(workspace):
    (workspace.data / ".env").write_text("KEY=1")
    runtime = workspace.runtime(write=workspace.data, allow=["eval", "overwrite"])
    await result_of(runtime, "write", path=str(workspace.data / "made.txt"), text="made")
    (workspace.data / "later.txt").write_text("later")
    assert [await result_of(runtime, "read", path=name) for name in ("made.txt", "later.txt")] == ["made", "later"]
    for disguise in ("link", "rename"):
        other = workspace.data / disguise
        formula = f"os.{disguise}('{workspace.data}/.env', '{other}') or read('{other}')"
        assert "error" in await reply_of(runtime, "calculate", formula=formula)
        assert not (workspace.data / disguise).exists()
    await result_of(
        runtime, "calculate", formula=f"os.replace('{workspace.data}/made.txt', '{workspace.data}/later.txt')"
    )
    assert (workspace.data / "later.txt").read_text() == "made"


async def test_a_secret_that_comes_later_is_hidden_too(workspace):
    runtime = workspace.runtime(read=workspace.data)
    for _ in range(2):  # the second time, as an editor saves it
        await result_of(runtime, "add", a=1)
        (workspace.data / "saving").write_text("KEY=1")
        (workspace.data / "saving").rename(workspace.data / ".env")
        assert (await error_of(runtime, "add", a=1)).startswith("StateLost")
        assert (await unnamed(runtime, workspace.data / ".env"))["error"]["type"] == "PermissionError"


async def test_a_tools_own_result_is_no_secret(workspace):
    runtime = workspace.runtime(write=workspace.data)
    await result_of(runtime, "write", path="ocean.env", text="depths")
    assert await result_of(runtime, "read", path="ocean.env") == "depths"


async def test_permissions_change_only_where_a_tool_may_write(workspace, tmp_path):
    (own := tmp_path / "own").mkdir()
    files = [folder / "file" for folder in (own, workspace.data, tmp_path)]
    for file in files:
        file.touch(0o600)
    (own / "link").symlink_to(files[2])
    runtime = workspace.runtime(write=own, read=workspace.data)
    for file in [*files, own / "link"]:
        await reply_of(runtime, "workbench.change_mode", path=str(file)[::-1], mode=0o666)
    assert [file.stat().st_mode & 0o777 for file in files] == [0o666, 0o600, 0o600]
