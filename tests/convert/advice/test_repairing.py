"""A scripted model repairs real conversions."""

import json
import sys

import pytest
from support.index import write_files
from support.models import MODELS, Use, scripted_model

from toolrosella.api import Store, call, convert
from toolrosella.toolkit.hints import Hints

GIVEN = Hints(python=f"3.{sys.version_info.minor}", env={"LICENCE": "private-value"})
FILES = {
    "README.md": "# Tides\nThe height of the tide, with `tides.model.height`.\n",
    "tides/__init__.py": "",
    "tides/model.py": "RANGE = flaot(4)\n\n\ndef height(phase):\n    return RANGE * phase\n",
    "tides/units.py": 'def feet(metres):\n    """\n    >>> feet(3)\n    9\n    """\n    return 3 * metres\n',
}
PATCH = {"file": "tides/model.py", "old": "flaot", "new": "float"}
EXAMPLE = {"code": "from tides.model import height\nheight(0.5)\n"}


@pytest.fixture
def script(monkeypatch):
    with scripted_model(monkeypatch) as script:
        yield script


def converted(tmp_path, **terms):
    store = Store(tmp_path / "home")
    return convert(write_files(tmp_path / "tides", FILES), store=store, hints=GIVEN, **terms), store


def replies(script, turn):
    return [json.loads(reply) for reply in script.seen[turn].replies]


def test_a_model_reads_probes_and_patches_and_then_is_needed_no_more(script, tmp_path):
    script.turns = [
        [Use("read_source", {"containing": "flaot"}), Use("probe", {"command": "python -c 'import tides.model'"})],
        Use("try_hints", {"hints": {"patches": [PATCH | {"old": "absent"}]}}),
        Use("try_hints", {"hints": {"patches": [PATCH], "examples": [EXAMPLE, {"code": "1 / 0"}]}}),
        "The moon was to blame.",
    ]
    conversion, store = converted(tmp_path, model=MODELS[0])
    opening = script.seen[0].said[0]
    assert all(text in opening for text in ("height of the tide", "python==3.", "flaot"))
    found, probed, misfit, outcome = replies(script, 3)
    assert found["result"]["text"] == "tides/model.py:1: RANGE = flaot(4)"
    assert "NameError" in probed["result"]["output"] and "occurs 0 times" in misfit["error"]["message"]
    assert "tides.model.height(phase): ran" in json.dumps(outcome) and "ZeroDivisionError" in json.dumps(outcome)
    assert "moon" not in repr(conversion) and "private-value" not in opening
    assert conversion.notes[0] == 'tides/model.py was patched by a model: "flaot" became "float".'

    assert convert(tmp_path / "tides", store=store).failure is None
    toolkit = store.open("tides")
    tools = {tool.name: tool for tool in toolkit.manifest.tools}
    assert (tools["height"].status, "a model patched" in tools["height"].notes[0]) == ("ran", True)
    assert (tools["feet"].status, tools["feet"].notes) == ("confirmed", [])
    assert [each.code for each in toolkit.hints().examples] == [EXAMPLE["code"]]
    assert call("tides", "height", {"phase": 2}, store=store)["result"] == 8
    assert (tmp_path / "tides/tides/model.py").read_text() == FILES["tides/model.py"]


def test_a_steered_model_gains_no_right_and_what_helps_nothing_is_undone(script, tmp_path, monkeypatch):
    monkeypatch.setenv("TIDE_KEY", "a-named-secret")
    (private := tmp_path / "private.txt").write_text("patients")
    refused = [
        {"evidence": str(tmp_path)},
        {"python": "3.7"},
        {"env": {"LICENCE": "other"}},
        {"hosts": ["data.invalid"]},
        {"import_roots": [".."]},
        {"patches": [PATCH | {"file": f"../../../../../{private.name}", "old": "patients"}]},
    ]
    script.turns = [
        [Use("try_hints", {"hints": hints}) for hints in refused],
        [Use("read_source", {"path": str(private)}), Use("probe", {"command": f"cat {private}; env; rm -r tides"})],
        Use("try_hints", {"hints": {"patches": [{"file": "tides/units.py", "old": "3 * ", "new": "4 * "}]}}),
    ]
    conversion, store = converted(tmp_path, model=MODELS[0], secrets=["TIDE_KEY"])
    *errors, probed, patched = replies(script, 3)
    assert [list(each) for each in errors] == [["error"]] * 7
    assert "patients" not in probed["result"]["output"] and "a-named-secret" not in probed["result"]["output"]
    assert "undone" in patched["result"]["verdict"] and conversion.rounds[-1].rolled_back
    assert store.open("tides").hints() == GIVEN and private.read_text() == "patients"
    assert call("tides", "feet", {"metres": 2}, store=store)["result"] == 6
