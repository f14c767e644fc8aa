"""What a scientist does first, on packages from the index and through the SDK's client over stdio."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import mcp
import pytest

from toolrosella.convert.conversion import convert
from toolrosella.runtime.steps import resolve

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[1]


def results_of(package, steps, *flags):
    assert convert(f"pypi:{package}", budget=6, rounds=0).failure is None
    args = ["-m", "toolrosella", "serve", package, *flags]

    async def session():
        replies = {}
        async with mcp.Client(
            mcp.StdioServerParameters(command=sys.executable, args=args, env=dict(os.environ))
        ) as client:
            for name, (tool, arguments) in steps.items():
                answer = await client.call_tool("call_tool", {"tool": tool, "args": resolve(arguments, replies)})
                assert not answer.is_error, answer.structured_content
                replies[name] = answer.structured_content
        return {name: reply["result"] for name, reply in replies.items()}

    return asyncio.run(session())


def of(step, path=""):
    return {"$step": step, "path": path}


def test_chemlib_balances_an_equation():
    steps = {
        "r": ("chemlib.Reaction.by_formula", {"formula": "C3H8 + O2 --> CO2 + H2O"}),
        "balanced": ("chemlib.Reaction.balance", {"self": of("r")}),
        "formula": ("inspect", {"handle": of("r"), "path": "formula"}),
    }
    assert results_of("chemlib", steps)["formula"] == "1C₃H₈ + 5O₂ --> 3C₁O₂ + 4H₂O₁"


def test_biopython_reads_and_aligns_two_sequences(tmp_path):
    (fasta := tmp_path / "two.fasta").write_text(">a\nGATTACA\n>b\nGATCACA\n")
    steps = {
        "records": ("Bio.SeqIO.parse", {"handle": str(fasta), "format": "fasta"}),
        "found": (
            "Bio.Align.PairwiseAligner.align",
            {
                "self": {"mismatch_score": -1, "gap_score": -5},
                "seqA": of("records", "[0].seq"),
                "seqB": of("records", "[1].seq"),
            },
        ),
        "score": ("inspect", {"handle": of("found"), "path": "[0].score"}),
    }
    assert results_of("biopython", steps, "--read", str(tmp_path))["score"] == 5


def test_lifelines_fits_a_cox_model_and_predicts():
    steps = {
        "rossi": ("lifelines.datasets.load_rossi", {}),
        "fit": (
            "lifelines.CoxPHFitter.fit",
            {"self": {}, "df": of("rossi"), "duration_col": "week", "event_col": "arrest"},
        ),
        "aid": ("inspect", {"handle": of("fit"), "path": "params_['fin']"}),
        "hazards": ("lifelines.CoxPHFitter.predict_partial_hazard", {"self": of("fit"), "X": of("rossi")}),
        "first": ("inspect", {"handle": of("hazards"), "path": "[0]"}),
    }
    results = results_of("lifelines", steps)
    assert (results["aid"], results["first"]) == pytest.approx((-0.3794, 1.2191), abs=1e-4)


@pytest.mark.parametrize("form", ["wheel", "git"])
def test_an_installed_copy_does_the_same(tmp_path, form):
    def run(*command):
        env = os.environ | {"TOOLROSELLA_HOME": str(tmp_path / "home")}
        return subprocess.run(command, cwd=tmp_path, env=env, check=True, stdout=subprocess.PIPE).stdout

    uv, source = [sys.executable, "-m", "uv"], f"git+{ROOT.as_uri()}"
    if form == "wheel":
        run(*uv, "build", "-q", "--wheel", "-o", tmp_path, ROOT)
        (source,) = tmp_path.glob("*.whl")
    run(*uv, "venv", "-q", "-p", sys.executable, "env")
    run(*uv, "pip", "install", "-q", "-p", "env", source)
    program = tmp_path / "env/bin/toolrosella"
    assert json.loads(run(program, "convert", "pypi:molmass", "--budget", "6", "--json"))["converted"]
    reply = json.loads(run(program, "call", "molmass", "molmass.analyze", "formula=H2O", "--json"))
    assert "Average mass: 18.015" in reply["result"]
    assert Path(run(program, "report", "molmass").decode().strip()).exists()
