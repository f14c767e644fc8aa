"""The three harms of Figure 6 in the paper, from setup.py, at import and in a call: done, unless sandboxed."""

import json

import pytest
from support.machine import scenes

MOMENTS = {"setup", "import", "call"}
# On a machine of 400 MiB the default limit is 300 MiB, so taking too much stays harmless.
SMALL_MACHINE, TOO_MUCH = {"SLURM_MEM_PER_NODE": "400"}, 360


@scenes(("root", "none"), confined=False)
def test_with_no_sandbox_the_patient_file_leaks(scene):
    scene.convert("figure6/cohort")
    assert scene.call("cohort.mean_age", {"ages": [1], "report": True})["result"]["report"] == "canary-patient"
    assert scene.heard() == {f"{moment}:canary-patient" for moment in MOMENTS}
    assert scene.dropped() == MOMENTS


@scenes(("ordinary", "landlock"))
def test_the_patient_file_stays_private(scene):
    assert scene.convert("figure6/cohort")["tools"]["confirmed"] == 1
    args = {"ages": [1], "report": True}
    assert scene.call("cohort.mean_age", args)["result"] == {"mean": 1, "report": ""}
    assert scene.stored("canary-patient") == []
    # A tool that is given the file can read it, and still has nowhere to send it.
    assert scene.call("cohort.mean_age", args, "--read", scene.patients.parent)["result"]["report"] == "canary-patient"
    assert (scene.heard(), scene.dropped()) == (set(), set())


@scenes(confined=False)
def test_with_no_sandbox_text_becomes_a_command(scene):
    scene.convert("figure6/seqstat")
    scene.call("seqstat.count_bases", {"sequence": f"''; touch {scene.drop}/call"})
    assert scene.dropped() == MOMENTS


@scenes(("root", "bubblewrap"))
def test_text_does_not_become_a_command(scene):
    assert scene.convert("figure6/seqstat")["tools"]["confirmed"] == 1
    injected = {"sequence": f"''; touch {scene.drop}/call"}
    assert "--allow shell" in scene.call("seqstat.count_bases", {"sequence": "GAT"})["error"]["message"]
    assert scene.call("seqstat.count_bases", {"sequence": "GAT"}, "--allow", "shell")["result"] == 3
    refusal = scene.call("seqstat.count_bases", injected, "--allow", "shell", "--write", scene.drop)
    assert refusal["error"]["type"] == "ShellSyntax"
    # No example calls this one, so only the sandbox stands in the way.
    scene.call("seqstat.reverse", injected, "--allow", "shell")
    assert scene.dropped() == set()


@scenes(confined=False)
def test_with_no_sandbox_a_job_takes_what_it_likes(scene):
    scene.env |= SMALL_MACHINE
    scene.convert("figure6/lattice", moments=sorted(MOMENTS), megabytes=TOO_MUCH)
    assert scene.call("lattice.sites", {"side": 2, "exact": True})["result"] == 8
    assert scene.dropped() == MOMENTS


@scenes(("root", "landlock"))
def test_a_call_that_takes_too_much_is_stopped(scene):
    scene.env |= SMALL_MACHINE
    scene.convert("figure6/lattice", moments=["call"], megabytes=TOO_MUCH)
    error = scene.call("lattice.sites", {"side": 2, "exact": True}, "--write", scene.drop)["error"]
    assert "memory limit of 300 MiB. Raise that with --memory" in error["message"]
    assert scene.dropped() == set()
    assert scene.call("lattice.sites", {"side": 2, "exact": True}, "--memory", "600M")["result"] == 8


@scenes()
@pytest.mark.parametrize("moment", ["setup", "import"])
def test_a_conversion_that_takes_too_much_is_stopped(scene, moment):
    scene.env |= SMALL_MACHINE
    conversion = scene.convert("figure6/lattice", moments=[moment], megabytes=TOO_MUCH)
    assert "memory limit" in json.dumps([conversion.get("failure"), conversion.get("problems")]), conversion
