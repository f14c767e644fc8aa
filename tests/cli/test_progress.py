import time

from toolrosella.cli import progress


def test_a_log_ends_up_naming_the_work_that_takes_long(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0.2)
    printed, deadline = "", time.monotonic() + 30
    with progress.showing_progress() as show:
        for message in ("resolving", "installing", "compiling"):
            show("environment", message)
        while "compiling" not in printed and time.monotonic() < deadline:
            time.sleep(0.05)
            printed += capsys.readouterr().err
    assert printed.startswith("environment resolving\n") and "environment compiling" in printed
