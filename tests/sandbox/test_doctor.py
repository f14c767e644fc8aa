import json

import pytest
from support.machine import user

from toolrosella.sandbox import backends, landlock
from toolrosella.sandbox.doctor import doctor
from toolrosella.sandbox.protections import try_protections

LIMITS = {"seconds", "cpu_seconds", "memory", "processes", "file_size", "output", "orphans"}


@pytest.mark.parametrize("kind", ["root", "ordinary"])
def test_each_protection_holds(kind):
    with user(kind) as someone:
        done = someone.cli("doctor", "--json")
    checkup = json.loads(done.stdout)
    assert (done.returncode, checkup["problems"]) == (0, [])
    known = {"landlock": {"chmod"} | ({"signals"} if landlock.version() < 6 else set())}
    for trial in checkup["backends"]:
        failed = {protection["name"] for protection in trial["protections"] if not protection["holds"]}
        assert trial["obstacle"] or (failed == known.get(trial["name"], set()) and len(trial["protections"]) == 20)


def test_with_no_sandbox_every_canary_is_caught():
    holding = {protection.name for protection in try_protections(sandbox=False) if protection.holds}
    assert holding == LIMITS | {"variables"}


def test_a_machine_with_no_sandbox_is_told_what_to_do(monkeypatch):
    monkeypatch.setattr(backends, "obstacle", lambda name: "switched off")
    monkeypatch.setenv("UV_DEFAULT_INDEX", "https://ada:secret@packages.invalid/simple")
    checkup = doctor()
    assert (checkup.ok, checkup.sandbox) == (False, "")
    assert "--no-sandbox" in checkup.problems[0]
    assert "secret" not in repr(checkup)
