"""What a scientist does first, on packages from the index and through the SDK's client over stdio."""

import asyncio
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import mcp
import pytest
from support.trees import write_tree

from toolrosella.api import call, convert, history_as_code
from toolrosella.runtime.steps import resolve
from toolrosella.server.shapes import reply_in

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
                assert not answer.is_error, reply_in(answer)
                replies[name] = reply_in(answer)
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


@pytest.mark.slow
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


@pytest.mark.slow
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


TENSORS = {
    "torch": ("import torch", "torch.tensor", "torch.softmax(x, 0)", "torch.gather(x, 0, at)"),
    "jax": ("import jax", "jax.numpy.array", "jax.grad(jax.nn.logsumexp)(x)", "x.at[at].get()"),
    "tensorflow": ("import tensorflow as tf", "tf.constant", "tf.nn.softmax(x)", "tf.gather(x, at).numpy()"),
}


@pytest.mark.timeout(900)
@pytest.mark.parametrize("library", TENSORS)
@pytest.mark.slow
def test_lists_become_the_tensors_that_the_examples_show(store, tmp_path, library):
    imports, make, shares, pick = TENSORS[library]
    example = f"print(net.shares({make}([1.0, 2.0])), net.pick({make}([1.0, 2.0]), {make}([1])))"
    files = {
        "pyproject.toml": '[project]\nname = "net"\nversion = "1"\nrequires-python = ">=3.11"\n'
        f'dependencies = ["numpy", "{library}"]',
        "net/__init__.py": f"{imports}\ndef shares(x):\n    return {shares}\ndef pick(x, at):\n    return {pick}\n",
        "README.md": f"```python\n{imports}\nimport net\n{example}\n```",
    }
    write_tree(tmp_path / library, files)
    assert convert(tmp_path / library).tools["reproduced"] == 2
    assert call(library, "net.shares", {"x": [3, 3]})["result"] == pytest.approx([0.5, 0.5])
    assert call(library, "net.pick", {"x": [5, 6, 7], "at": [2, 0]})["result"] == [7, 5]
    script = [store.open(library).folder / "python/bin/python", "-c", history_as_code(library)]
    printed = subprocess.run(script, cwd=tmp_path / library, check=True, stdout=subprocess.PIPE, text=True).stdout
    assert list(map(float, re.findall(r"\d+\.?\d*", printed)[:2])) == [7, 5]


@pytest.mark.parametrize("form", ["wheel", "git"])
@pytest.mark.slow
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
