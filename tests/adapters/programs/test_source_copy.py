"""The copy of a large repository lasts, and still looks new to every run."""

import mmap
import os
import shutil
from pathlib import Path

import pytest
from support.trees import write_tree

from toolrosella.guests.protocol.plans import MANY_FILES
from toolrosella.guests.python.programs import writable
from toolrosella.guests.python.programs.source_copy import SourceCopy

FILES = {f"data/{number % 5}/{number}.txt": str(number) for number in range(MANY_FILES)}


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return str(write_tree(tmp_path / "source", FILES))


def content(copy):
    return {os.path.relpath(path, copy.root): Path(path).read_text() for path in writable.walk(copy.root)}


def meddle(root):
    data = Path(root, "data")
    (data / "0/0.txt").write_text("9")
    (data / "1/1.txt").rename(data / "2/2.txt")
    (data / "3/3.txt").unlink()
    write_tree(data, {"new/deep/out.txt": "made"})
    with open(data / "4/4.txt", "r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        mapped[0] = ord("x")
    assert (data / "0/5.txt").read_text() == "5"


@pytest.mark.parametrize("drops_a_folder", [False, True])
def test_what_a_run_wrote_is_found_and_undone(source, drops_a_folder):
    copy = SourceCopy(source, may_last=True)
    meddle(copy.use())
    if drops_a_folder:
        shutil.rmtree(f"{copy.root}/data/3")
    written = sorted(os.path.relpath(path, copy.root) for path in copy.changes())
    assert written == ["data/0/0.txt", "data/2/2.txt", "data/4/4.txt", "data/new/deep/out.txt"]
    copy.restore()
    assert (copy.changes(), content(copy)) == ({}, FILES)
    Path(copy.use(), "data/3/8.txt").write_text("again")
    assert list(copy.changes()) == [f"{copy.root}/data/3/8.txt"]
    copy.close()


@pytest.mark.skipif(os.uname().sysname != "Linux", reason="inotify")
def test_a_later_session_looks_only_at_the_files_that_it_touches(source, monkeypatch):
    SourceCopy(source, may_last=True).close()
    looked, stamp_of = set(), writable.stamp_of
    monkeypatch.setattr(writable, "stamp_of", lambda path: looked.add(path) or stamp_of(path))
    copy = SourceCopy(source, may_last=True)
    meddle(copy.use())
    assert len(copy.changes()) == 4
    copy.restore()
    copy.close()
    assert len(looked) < 10


def test_sessions_never_share_a_copy_and_one_that_was_killed_leaves_nothing(source):
    killed, other = SourceCopy(source, may_last=True), SourceCopy(source, may_last=True)
    meddle(killed.use())
    assert content(other) == FILES
    killed.close()
    later = SourceCopy(source, may_last=True)
    assert (later.root, content(later)) == (killed.root, FILES)
    later.close()
    other.close()
