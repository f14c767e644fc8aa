"""Each form, before its format's own validator."""

import fcntl
import json
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import anyio
import jsonschema_rs
import mcp
import pytest
from msgspec.structs import replace
from pydantic import TypeAdapter
from support.outside import needs_agents, outside

from toolrosella.api import ToolRosellaError, UsageError, export
from toolrosella.packages import uv
from toolrosella.sharing.formats import wrappers

ARGUMENTS = {"focal_length": 10, "distance": 30}


@pytest.fixture
def written(converted, tmp_path):
    converted("optics")
    return lambda form, **terms: Path(export("optics", form, **{"output": tmp_path} | terms).path)


def served_result(command, env, cwd=None):
    async def use():
        async with mcp.Client(
            mcp.StdioServerParameters(command=command[0], args=command[1:], env=env, cwd=cwd)
        ) as client:
            return (await finished_call(client))["result"]

    return anyio.run(use)


async def finished_call(client):
    reply = (await client.call_tool("image_distance", ARGUMENTS)).structured_content
    while "job" in reply:
        reply = (await client.call_tool("job", {"id": reply["job"]})).structured_content
    return reply


def test_tool_schemas_meet_their_vendors_types(written):
    from anthropic.types import ToolParam
    from openai.types.chat import ChatCompletionFunctionToolParam

    openai, anthropic = (json.loads(written(form).read_text()) for form in ("openai", "anthropic"))
    TypeAdapter(list[ChatCompletionFunctionToolParam]).validate_python(openai, strict=True)
    TypeAdapter(list[ToolParam]).validate_python(anthropic, strict=True)
    assert [each["function"]["parameters"] for each in openai] == [each["input_schema"] for each in anthropic]
    schemas = {each["name"]: each["input_schema"] for each in anthropic}
    assert all(map(jsonschema_rs.meta.is_valid, schemas.values()))
    assert jsonschema_rs.is_valid(schemas["image_distance"], ARGUMENTS)


@needs_agents
def test_a_skill_is_valid_and_its_example_runs(written):
    skill = written("skill")
    outside("agentskills", "validate", skill)
    text = (skill / "SKILL.md").read_text()
    assert all((skill / file).is_file() for file in re.findall(r"(?:assets|references)/[\w.-]+", text))
    example = text.partition("## Call it")[2].split("\n")[2]
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    assert subprocess.run(example, shell=True, env=env, cwd=skill, capture_output=True, check=True).stdout


@needs_agents
def test_a_repositorys_text_stays_text(converted, tmp_path):
    text = "A: b\n---\nname: other\n<script>\x1b[2J" + "long " * 500
    manifest = replace(converted("optics").manifest, name="My_Lib.v2", summary=text, license=text, citation=text)
    for form, path in ((wrappers.skill, tmp_path / "my-lib-v2"), (wrappers.mcpb, tmp_path / "a.mcpb")):
        (tmp_path / "bundle").touch()
        form(manifest, tmp_path / "bundle", b"", path)
    assert json.loads(outside("agentskills", "read-properties", tmp_path / "my-lib-v2"))["name"] == "my-lib-v2"
    outside("agentskills", "validate", tmp_path / "my-lib-v2")
    assert not re.search(r"(?m)^\S.*<script>|\x1b", (tmp_path / "my-lib-v2" / "SKILL.md").read_text())
    outside("mcpb", "validate", zipfile.ZipFile(tmp_path / "a.mcpb").extract("manifest.json", tmp_path))


@needs_agents
def test_a_dockerfile_is_valid_and_has_what_it_copies(written):
    folder = written("docker")
    outside("hadolint", "--failure-threshold", "style", folder / "Dockerfile")
    *copied, _ = re.search(r"(?m)^COPY (.*)", (folder / "Dockerfile").read_text())[1].split()
    assert sorted([*copied, "Dockerfile"]) == sorted(os.listdir(folder))


@needs_agents
def test_an_mcpb_is_valid_and_builds_its_toolkit_on_first_start(written, tmp_path):
    outside("mcpb", "unpack", written("mcpb"), folder := tmp_path / "unpacked")
    outside("mcpb", "validate", folder / "manifest.json")
    assert "runtimes" not in json.loads((folder / "manifest.json").read_text())["compatibility"]
    (home := tmp_path / "home/extensions/optics").mkdir(parents=True)
    env = os.environ | {"TOOLROSELLA_HOME": str(tmp_path / "home")}
    arguments = [str(folder / "server.py"), "${user_config.folders}"]

    async def use():
        with (home / "install.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # holds up the build, for which the handshake must not wait
            async with mcp.Client(mcp.StdioServerParameters(command=sys.executable, args=arguments, env=env)) as client:
                assert "image_distance" in [tool.name for tool in (await client.list_tools()).tools]
                fcntl.flock(lock, fcntl.LOCK_UN)
                return await finished_call(client)

    (bundle := next(folder.glob("*.tar.gz"))).rename(aside := tmp_path / "aside")
    assert "could not be built" in anyio.run(use)["error"]["message"]
    aside.rename(bundle)
    assert anyio.run(use) == {"result": 15}


@pytest.mark.slow
def test_a_skill_sets_itself_up_where_python_is_externally_managed(written, tmp_path):
    skill = written("skill")
    setup = re.findall(r"(?m)^    (.*)", (skill / "SKILL.md").read_text().partition("## Find a tool")[0])
    env = os.environ | {"HOME": str(tmp_path), "TOOLROSELLA_HOME": str(tmp_path / "home")}
    env |= {"PIP_REQUIRE_VIRTUALENV": "1", "PATH": f"{tmp_path}/.toolrosella-venv/bin:{os.environ['PATH']}"}
    subprocess.run(" && ".join([*setup, "toolrosella tools optics"]), shell=True, env=env, cwd=skill, check=True)


@pytest.mark.slow
def test_an_mcpb_starts_from_its_own_command_and_our_wheel(written, tmp_path):
    zipfile.ZipFile(written("mcpb")).extractall(folder := tmp_path / "unpacked")
    config = json.loads((folder / "manifest.json").read_text())["server"]["mcp_config"]
    words = [word.replace("${__dirname}", str(folder)) for word in config["args"][:-1]]
    env = os.environ | {"TOOLROSELLA_HOME": str(tmp_path / "home")}
    assert served_result([uv.executable(), *words], env, "/") == 15


@pytest.mark.slow
def test_a_dockerfiles_commands_work_outside_docker(written, tmp_path):
    folder, python = written("docker"), tmp_path / "env" / "bin" / "python"
    text = (folder / "Dockerfile").read_text().replace("/opt/export", str(folder)).replace('"/data"', f'"{tmp_path}"')
    subprocess.run([uv.executable(), "venv", "-q", "-p", sys.executable, tmp_path / "env"], check=True)
    subprocess.run(
        [uv.executable(), "pip", "install", "-q", "-p", python, re.search(r"dir (\S+\.whl)", text)[1]], check=True
    )
    env = os.environ | {"TOOLROSELLA_HOME": str(tmp_path / "home"), "PATH": f"{python.parent}:{os.environ['PATH']}"}
    for command in re.findall(r"(?m)^RUN (?!pip)(.*)", text.replace("\\\n", "")):
        subprocess.run(["sh", "-c", command], env=env, cwd="/", check=True)
    assert served_result(json.loads(re.search(r"ENTRYPOINT (.*)", text)[1]), env, tmp_path) == 15


def test_nothing_is_replaced_unasked(written, tmp_path):
    (mine := tmp_path / "mine.json").write_text("mine")
    with pytest.raises(ToolRosellaError, match="--force"):
        written("openai", output=mine)
    with pytest.raises(UsageError, match="lowercase"):
        written("skill", output=tmp_path / "My Skill")
    assert mine.read_text() == "mine"
    assert written("openai", output=mine, force=True).read_text() != "mine"
    (notes := written("docker") / "notes.txt").write_text("mine")
    assert written("docker", output=notes.parent, force=True) == notes.parent and notes.exists()
    assert sorted(os.listdir(tmp_path)) == ["mine.json", "optics-docker"]
