"""Repositories on disk and on a loopback server, which also stands in for GitHub."""

import subprocess
import sys

import psutil
import pytest
from support.machine import eventually, have_ended
from support.sources import commit, git

from toolrosella.errors import ToolRosellaError, UsageError
from toolrosella.packages.sources.remote import parse


@pytest.fixture
def commits(server, tmp_path):
    folder = tmp_path / "checkout"
    made = {"old": commit(folder, {"lens.py": "old", ".env": "x"})}
    git(folder, "tag", "--annotate", "--message=Release", "v1.0")
    git(folder, "switch", "--create", "fix/focus")
    made["fix"] = commit(folder, {"lens.py": "fix"})
    git(folder, "switch", "main")
    made["new"] = commit(folder, {"lens.py": "new"})
    git(tmp_path, "clone", "--bare", folder, server.root / "lab/lens")
    git(server.root / "lab/lens", "update-server-info")
    return made


@pytest.mark.parametrize(
    ("spec", "text"),
    [
        ("lab/lens", "new"),
        ("lab/lens@v1.0", "old"),
        ("https://github.com/lab/lens/tree/fix/focus", "fix"),
        ("https://github.com/lab/lens/tree/main/python", "new"),
        ("https://github.com/lab/lens/blob/fix/focus/docs/first%20steps.ipynb", "fix"),
        ("https://github.com/lab/lens/blob/{old}/lens.py#L3", "old"),
        ("git+{url}/lab/lens@{short}", "old"),
        ("file://{root}/lab/lens@{old}", "old"),
        ("{root}/lab/lens", "new"),
        ("checkout@fix/focus", "fix"),
    ],
)
def test_forms(fetch, server, commits, spec, text):
    copy = fetch(spec.format(url=server.url, root=server.root, short=commits["old"][:8], **commits))
    assert copy.files == {"lens.py": text}
    assert (copy.info.commit, copy.info.date) == (commits[text], "2021-03-04")
    assert copy.info.name == ("checkout" if "checkout" in spec else "lens")
    assert copy.info.version == ("1.0" if text == "old" else "")


def test_spellings_of_one_repository_are_one_source():
    spellings = ["https://github.com/Lab/Lens.git", "git@github.com:lab/lens", "https://ada:x@github.com/lab/lens/@v1"]
    assert {parse(spelling).key for spelling in spellings} == {"git:github.com/lab/lens"}
    with pytest.raises(UsageError, match="cannot be a branch"):
        parse("https://github.com/lab/lens@--upload-pack=x")


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("{login}/lab/absent", "Cannot read the git repository"),
        ("lab/lens@v9", "no branch or tag 'v9'.*fix/focus, main"),
        ("lab/lens@0123456789abcdef", "Cannot fetch"),
        ("{root}/blank", "is empty"),
    ],
)
def test_bad_input(fetch, server, commits, spec, message):
    git(server.root, "init", "--bare", "blank")
    with pytest.raises(ToolRosellaError, match=message) as failure:
        fetch(spec.format(login=server.url.replace("//", "//ada:secret@"), root=server.root))
    assert "secret" not in str(failure.value)


def test_a_remote_repository_cannot_take_a_local_one_as_a_submodule(fetch, server, tmp_path):
    commit(tmp_path / "private", {"data": "canary"})
    commit(folder := tmp_path / "outer", {"lens.py": "x"})
    git(folder, "submodule", "add", tmp_path / "private", "inner")
    commit(folder, {})
    git(tmp_path, "clone", "--bare", folder, server.root / "lab/outer")
    git(server.root / "lab/outer", "update-server-info")
    assert fetch(folder.as_uri()).files["inner/data"] == "canary"
    remote = fetch("lab/outer")
    assert "inner/data" not in remote.files
    assert "submodules cannot be fetched: inner" in remote.notes


@pytest.mark.parametrize("address", ["git@github.com:lab/lens", "ssh://git@github.com/lab/lens"])
def test_a_submodule_that_is_named_by_ssh_needs_no_key(fetch, server, tmp_path, monkeypatch, address):
    monkeypatch.setenv("GIT_SSH_COMMAND", "false")
    commit(server.root / "lab/lens", {"lens.py": "inner"})
    commit(folder := tmp_path / "outer", {"main.py": "x"})
    git(folder, "submodule", "add", server.root / "lab/lens", "inner")
    git(folder, "config", "--file=.gitmodules", "submodule.inner.url", address)
    commit(folder, {})
    git(tmp_path, "clone", "--bare", folder, server.root / "lab/outer")
    monkeypatch.setenv("TOOLROSELLA_GITHUB_URL", server.root.as_uri())
    assert fetch("lab/outer").files["inner/lens.py"] == "inner"


def test_git_ends_with_a_host_that_is_killed(server):
    code = "from pathlib import Path; from toolrosella.packages.sources import identify; "
    code += "identify('stalled/lens', Path('s'))"
    with subprocess.Popen([sys.executable, "-c", code]) as host:
        eventually(lambda: server.asked)
        helpers = psutil.Process(host.pid).children(recursive=True)
        host.kill()
    assert helpers
    eventually(lambda: have_ended(helpers))
