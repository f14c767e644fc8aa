"""Where the time for examples goes."""

import socket
import time

import pytest

from toolrosella.convert.budget import checked_time_limit
from toolrosella.convert.conversion import convert
from toolrosella.errors import UsageError
from toolrosella.guests.python.trace.retries import skip_waits_between_retries

PROJECT = '[project]\nname = "tides"\nversion = "1"\n'
LIBRARY = """
def height(hour):
    return 2.5 * hour

def period(days):
    return 12.42 * days

def phase(hour):
    return hour % 12.42
"""
REPEATED = "def test_height_{0}():\n    assert tides.height({0}) == 2.5 * {0}\n\n"
RARE = """
def test_helper():
    return tides.phase(30)

class TestPeriod:
    def test_period(self):
        assert test_helper() and tides.period(2) == 24.84

class TestHeight:
    def test_height(self):
        assert tides.height(1) == 2.5
"""


@pytest.fixture(scope="module")
def statuses(tmp_path_factory, store):
    folder = tmp_path_factory.mktemp("tides")
    tests = "import tides\n" + "".join(map(REPEATED.format, range(1, 4000))) + RARE
    files = {"pyproject.toml": PROJECT, "tides.py": LIBRARY, "test_tides.py": tests}
    for name, text in files.items():
        (folder / name).write_text(text)
    convert(folder, name="tides", store=store, budget=4)
    return {tool.target: tool for tool in store.open("tides").manifest.tools}


def test_the_one_test_of_a_tool_is_found_among_thousands(statuses):
    assert [statuses[f"tides.{name}"].status for name in ("height", "period")] == ["confirmed", "confirmed"]


def test_a_test_that_another_calls_is_kept(statuses):
    assert statuses["tides.phase"].verified


def test_a_large_budget_raises_the_time_limit():
    assert [checked_time_limit(None), checked_time_limit(None, 260), checked_time_limit(9, 260)] == [600, 1000, 9]


@pytest.mark.parametrize("seconds", [0, -1, float("inf"), float("nan")])
def test_times_are_positive_and_finite(seconds):
    for terms in ((seconds, None), (None, seconds)):
        with pytest.raises(UsageError):
            checked_time_limit(*terms)


def test_only_the_wait_after_a_failed_look_up_is_cut_short(monkeypatch):
    def unknown_host(*_):
        raise socket.gaierror

    waits = []
    monkeypatch.setattr(socket, "getaddrinfo", unknown_host)
    monkeypatch.setattr(time, "sleep", waits.append)
    monkeypatch.setattr(time, "monotonic", lambda: 100.0)
    skip_waits_between_retries()
    time.sleep(15)
    with pytest.raises(socket.gaierror):
        socket.getaddrinfo("tides.invalid", 80)
    time.sleep(15)
    assert waits == [15, 0.01]
