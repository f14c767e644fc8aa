"""One rule of equality: the same pairs of results, made by each guest and compared by the host."""

from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace

from toolrosella.convert.run.compare import condensed, difference
from toolrosella.convert.run.replay import in_lanes
from toolrosella.convert.verification import verify_receipts
from toolrosella.runtime import Policy
from toolrosella.toolkit.model import Receipt, Step

STORED = Path(__file__).parents[1] / "fixtures" / "format-1"
GUESTS = {
    "python": ("mirror", "mirror."),
    "command": ("mirror", "mirror "),
    "r": ("mirror", "mirror::"),
    "java": ("mirror-java", "org.lab.Mirror."),
}
IN_R = {"save": "save_text", "solve": "solve_root"}
KEYS = ["elapsed_days", "elapsed", "run_time", "timing", "log", "flags", "call", "timestamp", "hash"]
TEXTS = [
    ("half-life in seconds: 12.3", "half-life in seconds: 99.9"),
    ("Generated 1000 reads, mean GC 0.41", "Generated 2500 reads, mean GC 0.77"),
    ("The reaction took 12 steps", "The reaction took 13 steps"),
    ("[06:41:10] - sunrise", "[07:02:55] - sunrise"),
    ("Date of onset 2019-03-01", "Date of onset 2019-04-01"),
    ("in /mol/kg", "in /g/kg"),
    ("mask 0x00ff00ff00", "mask 0x00ff00ff01"),
]


def text_in_file(text, padding=0):
    return {"path": "out.txt", "text": text, "padding": padding}


DIFFERENT = {
    **{key: ("record", {"key": key, "value": 3}, {"key": key, "value": 900}) for key in KEYS},
    **{one: ("sentence", {"text": one}, {"text": other}) for one, other in TEXTS},
    **{f"file: {one}": ("save", text_in_file(one), text_in_file(other)) for one, other in TEXTS},
    "a small change": ("record", {"key": "x", "value": 1}, {"key": "x", "value": 1.000001}),
    "one of many numbers": ("series", {"length": 9000, "at": 8000}, {"length": 9000, "at": 8001}),
    "the middle of a long file": ("save", text_in_file("1", 80_000), text_in_file("2", 80_000)),
}
EQUAL = {"rounding": ("record", {"key": "x", "value": 1.2345678901234}, {"key": "x", "value": 1.2345678901299})}


def target(guest, function):
    return GUESTS[guest][1] + (IN_R.get(function, function) if guest == "r" else function)


@pytest.fixture(scope="module", params=GUESTS)
def guest(request):
    return request.param


@pytest.fixture(scope="module")
def toolkit(converted, guest):
    return converted(GUESTS[guest][0])


@pytest.fixture(scope="module")
def replays(toolkit, guest):
    """For each pair: its first call, its second, and its first again."""
    found = {}

    async def replay_all(lane):
        for name, (function, one, other) in (DIFFERENT | EQUAL).items():
            calls = [Step(tool=target(guest, function), args=args) for args in (one, other, one)]
            found[name] = [await lane.replay([call], 60) for call in calls]

    in_lanes(toolkit, toolkit.manifest, Policy(), 1, [replay_all])
    return found


def told_apart(one, other):
    assert (one.error, other.error) == ("", "")
    return difference(condensed(replace(one.witness, plain=[])), other.witness, other.result, 1e-7)


@pytest.mark.parametrize("pair", DIFFERENT)
def test_what_differs_is_noticed_whatever_its_name_or_wording(replays, pair):
    one, other, again = replays[pair]
    assert told_apart(one, other)
    assert told_apart(one, again) == ""


def test_a_rounding_error_is_no_difference(replays):
    assert told_apart(*replays["rounding"][:2]) == ""


def test_a_solver_that_reports_its_run_time_is_verified_on_the_rest(toolkit, guest):
    tool = next(tool for tool in toolkit.manifest.tools if tool.target == target(guest, "solve"))
    assert tool.status == "reproduced"
    assert "Its proof leaves out what differs between runs" in tool.description
    receipt = next(each for each in toolkit.receipts() if each.target == tool.target)
    other = replace(receipt, steps=[replace(receipt.steps[0], args={"square": 3})])
    found = verify_receipts(toolkit, [receipt, other], Policy())
    assert (found.held, len(found.drifted)) == (1, 1)


def test_a_result_that_is_all_chance_is_not_verified(toolkit, guest):
    tool = next(tool for tool in toolkit.manifest.tools if tool.target == target(guest, "noise"))
    assert (tool.status, tool.reason) == ("ran", "Its result differs between runs.")


def test_receipts_of_the_first_edition_still_hold_and_still_notice_a_change(toolkit, guest):
    stored = (STORED / f"receipts-of-{toolkit.manifest.name}.json").read_bytes()
    receipts = [r for r in msgspec.json.decode(stored, type=list[Receipt]) if r.target.startswith(GUESTS[guest][1])]
    series = next(each for each in receipts if each.target == target(guest, "series"))
    changed = replace(series, steps=[replace(series.steps[0], args={"length": 5000, "at": 300})])
    found = verify_receipts(toolkit, [*receipts, changed], Policy())
    assert (found.held, [drift.target for drift in found.drifted]) == (len(receipts), [series.target])


def test_each_receipt_starts_from_a_clean_home(converted):
    toolkit = converted("mirror")
    receipt = next(each for each in toolkit.receipts() if each.target == "mirror.visit")
    assert (receipt.expected.value, receipt.varies) == ("Hello, lab. ", False)
    (toolkit.home / "visitors").write_text("Hello, user. ")
    assert verify_receipts(toolkit, [receipt] * 3, Policy()).held == 3
