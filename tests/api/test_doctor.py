import json

import pytest
from support.machine import user

from toolrosella.api.checkup import doctor
from toolrosella.sandbox import backends, landlock
from toolrosella.sandbox.protections import try_protections

LIMITS = {"seconds", "cpu_seconds", "memory", "processes", "file_size", "output", "orphans"}


@pytest.mark.parametrize("kind", ["root", "ordinary"])
def test_each_protection_holds(kind):
    with user(kind) as someone:
        done = someone.cli("doctor", "--json")
    checkup = json.loads(done.stdout)
    assert (done.returncode, checkup["problems"]) == (0, [])
    for trial in checkup["backends"]:
        assert trial["obstacle"] or [protection["holds"] for protection in trial["protections"]] == [True] * 27


def test_each_protection_holds_on_older_kernels(older_landlock):
    assert [protection.name for protection in try_protections("landlock") if not protection.holds] == []


@pytest.mark.parametrize("older_landlock", [6], indirect=True)
def test_a_scope_that_the_kernel_claims_and_refuses_is_done_without(older_landlock, monkeypatch):
    """As on RHEL 9.6. A scope that no kernel has stands in for the missing one."""
    monkeypatch.setattr(landlock, "version", lambda: 6)
    monkeypatch.setattr(landlock, "_SCOPE_SIGNALS", 1 << 40)
    assert "signals" in landlock.lacking()
    assert all(protection.holds for protection in try_protections("landlock"))


@pytest.mark.parametrize("older_landlock", [1], indirect=True)
def test_with_no_broker_nothing_is_left_open_but_signals(older_landlock, monkeypatch):
    monkeypatch.setattr(landlock, "can_trap", lambda: False)
    assert all(protection.holds or not protection.essential for protection in try_protections("landlock"))


def test_with_no_sandbox_every_canary_is_caught():
    holding = {protection.name for protection in try_protections(sandbox=False) if protection.holds}
    assert holding == LIMITS | {"variables", "inside", "move", "own_socket", "fork", "loader"}


def test_a_machine_with_no_sandbox_is_told_what_to_do(monkeypatch):
    monkeypatch.setattr(backends, "obstacle", lambda name: "switched off")
    monkeypatch.setenv("UV_DEFAULT_INDEX", "https://ada:secret@packages.invalid/simple")
    checkup = doctor()
    assert (checkup.ok, checkup.sandbox) == (False, "")
    assert "--no-sandbox" in checkup.problems[0]
    assert "secret" not in repr(checkup)
