"""Each study by its one command, against the answers that its generated data has built in."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

STUDIES = Path(__file__).parents[2] / "examples" / "case_studies"
pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]


def findings_of(name, folder):
    subprocess.run([sys.executable, STUDIES / f"{name}.py", folder], check=True)
    page = (folder / "index.html").read_text()
    assert page.count("<svg") >= 2 and page.count("toolrosella ask") == 3
    return json.loads((folder / "findings.json").read_text())


def test_stroke(tmp_path):
    found = findings_of("stroke", tmp_path)
    assert next(iter(found["importance"])) == "age"
    assert max(found["auc"].values()) == pytest.approx(found["auc_of_true_risks"], abs=0.02)
    for effect in found["effects"].values():
        assert effect["estimate"] == pytest.approx(effect["true"], abs=0.03)
    married = found["effects"]["married"]
    assert married["low"] < 0 < married["high"] < married["raw"]


def test_species(tmp_path):
    found = findings_of("species", tmp_path)
    assert len(found["ranking"]) == 94 and found["other_letters"] == 0
    assert {found["ranking"][0]["species"], *found["leaders"].values()} == {found["made_from"]}


def test_perovskites(tmp_path):
    ranking = findings_of("perovskites", tmp_path)["ranking"]
    assert all(each["gap"] == pytest.approx(each["true_gap"], abs=0.02) for each in ranking)
    assert not any(each["formula"].startswith(("Ba", "Na")) for each in ranking)
    # The limit under sunlight peaks at about 33.7%, near 1.34 eV.
    assert (ranking[0]["gap"], ranking[0]["limit"]) == (pytest.approx(1.34, abs=0.05), pytest.approx(33.7, abs=0.3))
