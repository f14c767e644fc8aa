"""A changed source is noticed, and a moved or damaged toolkit is mended by the step that is advised."""

import gzip
import json
import os
import re
import shlex
import shutil

import pytest
from support.index import Index, use_only
from support.sources import write

from toolrosella.api import Store, call, convert, export, install, teach, verify
from toolrosella.integrity import edited_source_files, why_broken

LIBRARY = '''import units


def minutes(hours):
    """
    >>> minutes(2)
    120
    """
    return units.MINUTES * hours
'''


@pytest.fixture
def project(tmp_path):
    return write(tmp_path / "clock", {"clock/__init__.py": LIBRARY, "requirements.txt": "units", "notes.txt": "later"})


@pytest.fixture
def own(project, tmp_path, monkeypatch):
    """A store with its cache inside, and the toolkit in it."""
    use_only(index := Index(tmp_path / "index"), monkeypatch)
    index.wheel("units", "1.0", files={"units.py": "MINUTES = 60\n"})
    monkeypatch.delenv("TOOLROSELLA_CACHE")
    store = Store(tmp_path / "store")
    assert (
        convert(project, store=store, hints=write(tmp_path, {"h.toml": 'promote = ["minutes"]'}) / "h.toml").failure
        is None
    )
    return store


def works(store):
    found = verify("clock", store=store)
    answer = call("clock", "clock.minutes", {"hours": 3}, store=store)["result"]
    return (answer, found.drifted, found.outdated) == (180, [], "")


def follow(advice, store, cli):
    (command,) = re.findall(r"`toolrosella (.*?)`", advice)
    done = cli(*shlex.split(command), env={"TOOLROSELLA_HOME": str(store.root)})
    assert done.returncode == 0, done.stderr


def test_an_edit_of_the_source_is_noticed_and_a_result_beside_it_is_not(own, project, cli):
    write(project, {"clock/__init__.py": LIBRARY, "results.csv": "1,2"})
    assert (edited_source_files(own.open("clock")), verify("clock", store=own).outdated) == ([], "")
    write(project, {"clock/__init__.py": LIBRARY.replace("* hours", "+ hours"), "clock/more.py": ""})
    (project / "notes.txt").unlink()
    assert sorted(edited_source_files(own.open("clock"))) == ["clock/__init__.py", "notes.txt"]
    done = cli("verify", "clock", env={"TOOLROSELLA_HOME": str(own.root)})
    assert (done.returncode, "clock/more.py" in done.stdout) == (1, True)
    follow(done.stdout.replace("clock`", "clock --yes`"), own, cli)
    assert call("clock", "clock.minutes", {"hours": 3}, store=own)["result"] == 63


def spoil_a_package(folder):
    """In place, and so in the cache too."""
    (file,) = folder.glob("python/lib/*/site-packages/units.py")
    file.write_text("MINUTES = 6\n")


@pytest.mark.parametrize(
    "harm",
    [
        lambda folder: shutil.rmtree(folder / "python"),
        lambda folder: (folder / "python/bin/python").unlink(),
        lambda folder: (folder / "source/clock/__init__.py").write_text(LIBRARY + "# harmless"),
        spoil_a_package,
    ],
    ids=["environment", "interpreter", "source", "package"],
)
def test_the_advised_step_mends_damage(own, cli, harm):
    harm(own.open("clock").folder)
    follow(verify("clock", store=own).outdated, own, cli)
    assert works(own)


def test_converting_again_mends_unreadable_records_and_keeps_the_hints(own, project):
    for names in (["receipts.json", "conversion.json", "findings.json.gz"], ["manifest.json"]):
        for name in names:
            os.truncate(own.open("clock").folder / name, 30)
        assert convert(project, store=own).failure is None
        assert works(own) and own.open("clock").hints().promote == ["minutes"]


@pytest.mark.parametrize("move", [os.rename, shutil.copytree], ids=["moved", "copied without links"])
def test_a_store_in_a_new_place_is_made_again(own, tmp_path, cli, move):
    move(own.root, tmp_path / "elsewhere")
    moved = Store(tmp_path / "elsewhere")
    moved.sweep()
    before = moved.open("clock").manifest_file.stat().st_mtime_ns
    follow(why_broken(moved.open("clock")), moved, cli)
    assert moved.open("clock").manifest_file.stat().st_mtime_ns != before
    assert works(moved) and why_broken(moved.open("clock")) == ""


def test_without_its_source_a_toolkit_is_rebuilt_from_its_own_copy(own, project, tmp_path):
    shutil.rmtree(project)
    shutil.rmtree(own.open("clock").folder / "python")
    assert "toolrosella export clock" in why_broken(own.open("clock"))
    bundle = export("clock", output=tmp_path, store=own).path
    install(bundle, force=True, store=own)
    spoil_a_package(own.open("clock").folder)
    assert "toolrosella install" in why_broken(own.open("clock"))
    assert not install(bundle, store=own).unchanged
    assert works(own)


def of_another_release(path):
    findings = [found | {"release": "0.0.1"} for found in json.loads(gzip.decompress(path.read_bytes()))]
    path.write_bytes(gzip.compress(json.dumps(findings).encode()))


@pytest.mark.parametrize("harm", [os.unlink, of_another_release])
def test_findings_that_cannot_be_used_are_made_again_for_a_lesson(own, project, harm):
    before = own.open("clock")
    harm(before.findings_file)
    assert teach("clock", "import clock\nclock.minutes(5)", store=own).tools == {"minutes": "confirmed"}
    after = own.open("clock")
    assert after.folder != before.folder and after.hints().promote == ["minutes"] and works(own)
    teach("clock", "import clock\nclock.minutes(6)", store=own)
    assert own.open("clock").folder == after.folder and len(after.hints().examples) == 2
    (project / "notes.txt").unlink()
    assert edited_source_files(after) == ["notes.txt"]
