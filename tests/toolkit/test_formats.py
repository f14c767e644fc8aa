"""What a release has stored opens whole in every later one."""

import json
import shutil
import tomllib
from pathlib import Path

import msgspec
import pytest

from toolrosella.errors import ToolRosellaError
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.hints import hints_as_toml, read_hints

STORED = Path(__file__).parents[1] / "fixtures" / "format-1"


def as_json(value):
    return json.loads(msgspec.json.encode(value))


def test_format_1_loses_nothing():
    toolkit = Toolkit(STORED, STORED)
    assert as_json(toolkit.manifest) == json.loads(toolkit.manifest_file.read_text())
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
