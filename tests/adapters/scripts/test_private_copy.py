"""A function that runs among its authors' files treats the caller's as one in their own folder would."""

import pytest

LIBRARY = """
import os

def total(path="data/sample.txt"):
    return sum(map(float, open(path).read().split()))

def writer(path):
    return open(path, "w")

def move(old, new):
    os.rename(old, new)

def save(x):
    with open("result.txt", "w") as file:
        file.write(str(x))
    return os.path.abspath("result.txt")
"""


@pytest.fixture
def lab(study):
    return study({"lab.py": LIBRARY, "data/sample.txt": "1 2 3"})


def test_a_file_that_stays_open_gets_what_is_written_later(lab):
    code = "[(f := call('lab.writer', 'log.txt')).write('4 '), f.write('5'), f.close(), call('lab.total', 'log.txt')]"
    assert lab.evaluate(code)[-1] == 9


def test_a_renamed_file_has_its_new_name_only(lab):
    (lab.work / "old.txt").write_text("7")
    lab.evaluate("call('lab.move', 'old.txt', 'new.txt')")
    assert {path.name: path.read_text() for path in lab.work.iterdir()} == {"new.txt": "7"}


def test_a_returned_path_leads_to_the_file(lab):
    assert lab.evaluate("call('lab.save', 1)") == str(lab.work / "result.txt")


def test_a_default_means_the_callers_file_where_there_is_one(lab):
    assert lab.evaluate("call('lab.total')") == 6
    (lab.work / "data").mkdir()
    (lab.work / "data/sample.txt").write_text("7")
    assert lab.evaluate("call('lab.total')") == 7


def test_a_setting_does_not_replace_the_file_of_another(study):
    code = "a = open('a.txt').read()\nb = open('b.txt').read()\nboth = a + b\nprint(both)"
    script = study({"both.py": code, "a.txt": "theirs ", "b.txt": "theirs"})
    (script.work / "a.txt").write_text("mine")
    assert script.evaluate("call('both.py', b_file='a.txt')['both']") == "theirs mine"


def test_a_fork_that_is_not_tied_to_the_copy_gets_its_own(lab):
    code = "[(copy := scripts.installed().copy).root, scripts.is_tied_to_its_folder(), scripts.begin_copy(), copy.root]"
    first, is_tied, _, second = lab.evaluate(code)
    assert not is_tied and first != second
    assert lab.evaluate("[call('lab.total'), scripts.is_tied_to_its_folder()]") == [6, True]
