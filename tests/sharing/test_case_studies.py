"""Each study by its one command, against the answers that its generated data has built in."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from support.models import MODELS, Use, scripted_model

STUDIES = Path(__file__).parents[2] / "examples" / "case_studies"
pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]


@pytest.fixture
def script(monkeypatch):
    with scripted_model(monkeypatch) as script:
        yield script


def findings_of(name, folder, script):
    """The model's code is in scripted/NAME.txt: a part for each question, which begins with its toolkit's name."""
    for part in (Path(__file__).parent / "scripted" / f"{name}.txt").read_text().split("## ")[1:]:
        toolkit, _, code = part.partition("\n")
        use = Use("run_code", {"toolkit": toolkit, "code": code.replace("FOLDER", str(folder))})
        script.turns += [use, lambda seen: json.dumps(seen.last.get("result", seen.last))]
    subprocess.run([sys.executable, STUDIES / f"{name}.py", folder, "--ask", MODELS[0]], check=True)
    answers = json.loads((folder / "answers.json").read_text())
    assert [(each["complete"], each["flagged"], each["notes"]) for each in answers] == [(True, [], [])] * 3
    page = (folder / "index.html").read_text()
    assert page.count("<svg") >= 2 and page.count("toolrosella ask") == 3
    return json.loads((folder / "findings.json").read_text()), [json.loads(each["answer"]) for each in answers]


def test_stroke(tmp_path, script):
    found, asked = findings_of("stroke", tmp_path, script)
    assert abs(asked[0]["silhouette"]) < 0.3 and asked[1]["first"] == "age"
    assert asked[2] == pytest.approx({name: each["estimate"] for name, each in found["effects"].items()})
    assert next(iter(found["importance"])) == "age"
    assert max(found["auc"].values()) == pytest.approx(found["auc_of_true_risks"], abs=0.02)
    for effect in found["effects"].values():
        assert effect["estimate"] == pytest.approx(effect["true"], abs=0.03)
    married = found["effects"]["married"]
    assert married["low"] < 0 < married["high"] < married["raw"]


def test_species(tmp_path, script):
    found, asked = findings_of("species", tmp_path, script)
    assert asked[0]["gc"] == found["gc"] and asked[1] == asked[2] == found["made_from"]
    assert len(found["ranking"]) == 94 and found["other_letters"] == 0
    assert {found["ranking"][0]["species"], *found["leaders"].values()} == {found["made_from"]}


def test_perovskites(tmp_path, script):
    found, asked = findings_of("perovskites", tmp_path, script)
    ranking = found["ranking"]
    assert asked[1] == found["passed"] and asked[2] == pytest.approx(ranking[0]["gap"])
    assert all(each["gap"] == pytest.approx(each["true_gap"], abs=0.02) for each in ranking)
    assert not any(each["formula"].startswith(("Ba", "Na")) for each in ranking)
    # The limit under sunlight peaks at about 33.7%, near 1.34 eV.
    assert (ranking[0]["gap"], ranking[0]["limit"]) == (pytest.approx(1.34, abs=0.05), pytest.approx(33.7, abs=0.3))
