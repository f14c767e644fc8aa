"""What a release has stored opens whole in every later one."""

import json
import shutil
import subprocess
import sys
import tarfile
import tomllib
from pathlib import Path

import msgspec
import pytest

from toolrosella.api import Store, ToolRosellaError, call, history, history_as_code, install
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.hints import hints_as_toml, read_hints

STORED = Path(__file__).parents[1] / "fixtures" / "format-1"


def as_json(value):
    return json.loads(msgspec.json.encode(value))


def test_format_1_loses_nothing():
    toolkit = Toolkit(STORED, STORED)
    stored = toolkit.manifest_file.read_text().replace("{package}/guest/boot.py", "{package}/guests/python/boot.py")
    assert as_json(toolkit.manifest) == json.loads(stored) | {"format": 2}
    assert as_json(toolkit.receipts()) == json.loads(toolkit.receipts_file.read_text())


def test_hints_survive_being_written_back(tmp_path):
    hints = read_hints(STORED / "hints.toml")
    (copy := tmp_path / "hints.toml").write_text(hints_as_toml(hints))
    assert read_hints(copy) == hints
    assert tomllib.loads(copy.read_text()).keys() == tomllib.loads((STORED / "hints.toml").read_text()).keys()


def test_a_newer_format_is_refused_with_the_way_out(tmp_path):
    toolkit = Toolkit(shutil.copytree(STORED, tmp_path / "newer"), tmp_path)
    toolkit.manifest_file.write_text('{"format": 99, "tools": "otherwise"}')
    with pytest.raises(ToolRosellaError, match="Upgrade toolrosella"):
        _ = toolkit.manifest


def test_the_commands_of_r_and_of_programs_name_today_s_guests(tmp_path):
    toolkit = Toolkit(tmp_path, tmp_path)
    shutil.copy(STORED / "manifest-of-r.json", toolkit.manifest_file)
    r, scripts = toolkit.manifest.workers["r"], toolkit.manifest.workers["r-scripts"]
    assert Path(toolkit.expand(r.command[2])).is_file()
    assert Path(toolkit.expand(r.read[0]), "boot.R").is_file()
    boot, module = scripts.command[-2:]
    assert Path(toolkit.expand(boot)).parent.joinpath(*module.split(".")).with_suffix(".py").is_file()


def install_stored(folder, store):
    with tarfile.open(bundle := store.root.with_name("stored.toolkit.tar.gz"), "w:gz") as tar:
        tar.add(STORED / folder, "stored-toolkit")
    return install(bundle, store=store)


def test_the_program_of_a_bundle_of_format_1_can_be_called(tmp_path):
    done = install_stored("bundle-with-a-program", store := Store(tmp_path / "store"))
    assert (done.held, done.drifted) == (2, [])
    assert "level 8.0" in str(call("gauge", "gauge", {"level": 4}, store=store)["result"])


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The stored bundle, which lacks only our wheel, in a new store with the stored journal of its toolkit."""
    base = tmp_path_factory.mktemp("format-1")
    done = install_stored("bundle", store := Store(base / "store"))
    (store.root / "journal").mkdir(exist_ok=True)
    shutil.copy(STORED / "journal.jsonl", store.root / "journal" / "stored.jsonl")
    return store, done


def test_a_bundle_of_format_1_installs_with_all_its_tools(installed):
    store, done = installed
    assert (done.tools, done.drifted) == (json.loads((STORED / "bundle/conversion.json").read_text())["tools"], [])
    assert store.open("tides").manifest.versions["six"] == "1.17.0"
    args = {"self": {"levels": [1, 4, 2]}, "scale": 10}
    assert call("tides", "gauge_tidal_range", args, store=store)["result"] == 30


def test_a_journal_of_format_1_loses_nothing(installed):
    lines = map(json.loads, (STORED / "journal.jsonl").read_text().splitlines())
    assert as_json(history(session="stored", store=installed[0])) == [line | {"session": "stored"} for line in lines]


def test_a_journal_of_format_1_still_gives_its_script(installed, tmp_path):
    source = STORED / "bundle" / "source"
    script = history_as_code(session="stored", store=installed[0]).replace("/lab/tides", str(source))
    shutil.copytree(source, tmp_path, dirs_exist_ok=True)
    shutil.copy(source / "levels.txt", tmp_path / "tides")
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.split()[-2:] == ["200.0", "2"], done.stderr
