"""Folders and archives."""

import os

import pytest
from support.sources import archive, commit, git, write

from toolrosella.errors import ToolRosellaError, UsageError
from toolrosella.packages import source
from toolrosella.packages.sources import unpack

CODE = {"setup.py": "s", "lens/__init__.py": "l"}
KEPT = CODE | {".gitignore": "*.log\n!keep.log\nresults/\n", "keep.log": "k", ".env.example": "e", "ff.key": "bonds"}
SECRETS = {".env": "x", "lens/.env.local": "x", "tls.pem": "-----BEGIN PRIVATE KEY-----", "credentials.json": "x"}
CLUTTER = {"run.log": "x", "results/a": "x", "lens/__pycache__/a.pyc": "x", "env/pyvenv.cfg": "x", ".ssh/config": "x"}


def state_of(folder):
    return {path: (path.lstat().st_mtime_ns, path.lstat().st_size) for path in folder.rglob("*")}


@pytest.mark.parametrize("tracked", [False, True])
def test_a_folder_is_copied_without_secrets_or_ignored_files_and_never_changed(fetch, tmp_path, tracked):
    folder = write(tmp_path / "Óptica lab", KEPT | SECRETS | CLUTTER)
    (folder / "outside").symlink_to(write(tmp_path / "private", {"key": "x"}) / "key")
    (folder / "alias.py").symlink_to(folder / "setup.py")
    os.mkfifo(folder / "pipe")
    if tracked:
        commit(folder, {})
    write(folder, {"new.py": "n"})
    before, copy = state_of(folder), fetch(folder)
    assert copy.files == KEPT | {"alias.py": "s", "new.py": "n"}
    assert os.readlink(copy.folder / "alias.py") == "setup.py"
    assert ".env" in copy.notes
    assert "outside" in copy.notes
    assert (copy.info.name, copy.info.date) == ("Optica-lab", "2021-03-04" if tracked else "")
    assert state_of(folder) == before


def test_a_folders_identity_follows_its_content(fetch, tmp_path):
    folder = write(tmp_path / "lens", CODE)
    first = fetch("lens/").info
    write(folder, CODE | {".env": "x"})
    assert fetch(folder).info == first
    write(folder, {"setup.py": "t"})
    assert fetch(folder).info.content_id != first.content_id


def test_a_repositorys_git_settings_start_no_program(fetch, tmp_path):
    commit(folder := tmp_path / "lens", CODE)
    git(folder, "tag", "v1.2")
    git(folder, "config", "core.fsmonitor", f"touch {tmp_path}/canary")
    assert fetch(folder).info.version == "1.2"
    assert not (tmp_path / "canary").exists()
    git(folder, "status")
    assert (tmp_path / "canary").exists()


@pytest.mark.parametrize("suffix", ["zip", "tar", "tgz", "tar.gz", "tar.bz2", "tar.xz"])
def test_an_archive_loses_its_wrapping_folder(fetch, tmp_path, suffix):
    members = {f"lens-1.2/{name}": text for name, text in (CODE | SECRETS).items()} | {"__MACOSX/._x": "x"}
    copy = fetch(archive(tmp_path / f"lens-1.2.{suffix}", members, links={"lens-1.2/alias.py": "setup.py"}))
    assert copy.files == CODE | {"alias.py": "s"}
    assert (copy.info.name, copy.info.version) == ("lens", "1.2")


def test_archives_by_address_from_windows_and_of_a_bare_package(fetch, server, tmp_path):
    archive(server.root / "lens.zip", {"top\\setup.py": "s", "top\\lens\\__init__.py": "l"})
    copy = fetch(f"{server.url.replace('//', '//ada:secret@')}/lens.zip?token=secret")
    assert copy.files == CODE
    assert "secret" not in repr(copy.info)
    assert fetch(archive(tmp_path / "bare.zip", {"lens/__init__.py": "l"}).as_uri()).files == {"lens/__init__.py": "l"}


@pytest.mark.parametrize(
    ("suffix", "members"),
    [
        *((suffix, {"files": {"../../../escaped": "x"}}) for suffix in ("zip", "tar")),
        *((suffix, {"files": {"{tmp}/escaped": "x"}}) for suffix in ("zip", "tar")),
        *((suffix, {"links": {"door": "../../.."}}) for suffix in ("zip", "tar")),
        ("zip", {"files": {"..\\..\\escaped": "x"}}),
        ("tar", {"links": {"door": "{tmp}"}, "files": {"door/escaped": "x"}}),
        ("tar", {"links": {"lens/up": "..", "out": "lens/up/.."}}),
        ("tar", {"hard_links": {"copy": "../../../escaped"}}),
    ],
)
def test_members_that_point_outside_are_refused(fetch, tmp_path, suffix, members):
    filled = {
        kind: {name.format(tmp=tmp_path): text.format(tmp=tmp_path) for name, text in given.items()}
        for kind, given in members.items()
    }
    path = archive(tmp_path / f"bad.{suffix}", CODE | filled.pop("files", {}), **filled)
    with pytest.raises(ToolRosellaError, match="points outside"):
        fetch(path)
    assert not list(tmp_path.glob("escaped"))
    assert not list(tmp_path.glob("*/placed/*"))


def test_limits_of_size(fetch, tmp_path, monkeypatch):
    monkeypatch.setattr(unpack, "_ALWAYS_ALLOWED", 1000)
    with pytest.raises(ToolRosellaError, match="200 times its size"):
        fetch(archive(tmp_path / "bomb.zip", {"zeros": "0" * 1_000_000}))
    monkeypatch.setattr(source, "MAX_FILES", 1)
    with pytest.raises(ToolRosellaError, match="more than 1 files"):
        fetch(write(tmp_path / "lens", CODE))


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("./missing", "does not exist"),
        ("numpy", "give pypi:numpy"),
        ("empty/typo", "does not exist"),
        ("empty", "is empty"),
        ("notes.txt", "neither a folder nor"),
        ("text.tar.gz", "damaged"),
        ("cut.tar.gz", "damaged"),
        ("cut.tar.bz2", "damaged"),
        ("cut.zip", "damaged"),
        ("nothing.zip", "is empty"),
        ("{url}/absent.zip", "404"),
        ("~", "your home folder"),
    ],
)
def test_bad_input(fetch, server, tmp_path, monkeypatch, spec, message):
    monkeypatch.setenv("HOME", str(write(tmp_path / "home", CODE)))
    write(tmp_path, {"notes.txt": "x", "text.tar.gz": "not found", "empty/.env": "x"})
    archive(tmp_path / "nothing.zip", {})
    for name in ("cut.tar.gz", "cut.tar.bz2", "cut.zip"):
        path = archive(tmp_path / name, {"noise": os.urandom(20_000).hex()})
        path.write_bytes(path.read_bytes()[:10_000])
    with pytest.raises(ToolRosellaError, match=message) as failure:
        fetch(spec.format(url=server.url))
    assert failure.value.next_step
    assert len(server.asked) == ("{url}" in spec)


@pytest.mark.parametrize("spec", ["./missing", "pypi:absent", "lab/absent", "bad.zip"])
def test_the_command_gives_a_short_message_and_leaves_nothing(cli, tmp_path, spec):
    archive(tmp_path / "bad.zip", CODE | {"../escaped": "x"})
    done = cli("convert", spec, env={"TOOLROSELLA_HOME": str(tmp_path / "store"), "TOOLROSELLA_CACHE": ""})
    assert (done.returncode, done.stdout) == (1, "")
    assert spec.removeprefix("pypi:") in done.stderr
    assert len(done.stderr.splitlines()) < 8
    assert {path.name for path in (tmp_path / "store").rglob("*") if path.is_file()} <= {"store.lock"}


@pytest.mark.parametrize("spec", ["", " ", "pypi:", "pypi:a b", "pypi:a[x]", "pypi:a @ file:///x", "conda:other::a"])
def test_wrong_usage(fetch, spec):
    with pytest.raises(UsageError):
        fetch(spec)


def test_conda_names(fetch):
    info = fetch("conda:conda-forge::R-Vegan=2.6").info
    assert (info.spec, info.name, info.version) == ("conda:r-vegan==2.6", "r-vegan", "2.6")
