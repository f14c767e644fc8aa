"""A user's share of the machine."""

import time
from types import SimpleNamespace

import pytest

from toolrosella.sandbox.tree import Usage
from toolrosella.server.lab import shares


def test_files_written_in_no_measurable_processor_time_are_counted(monkeypatch):
    def kill(limit):
        raise SystemExit(limit)

    def running():
        assert time.monotonic() < deadline, "the files were never counted again"
        return [SimpleNamespace(pid=0, latest=Usage(0, 0, 0.0), kill=kill)]

    sizes, deadline = iter([0, 0, 300]), time.monotonic() + 20
    monkeypatch.setattr(shares, "TICK_SECONDS", 0)
    monkeypatch.setattr(shares.sandbox, "running", running)
    with pytest.raises(SystemExit, match="disk"):
        shares.Governor(shares.Share(cores=(0,), memory=1, disk=100, upload=1), sizes.__next__).run()
