import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolrosella.agent.answer import ToolCall
from toolrosella.agent.provenance import trace_numbers


def call(result, number=1, args=None, **more):
    return ToolCall(number=number, tool="lib:f", args=args or {}, reply={"result": result, **more})


def origins(answer, *calls, question=""):
    return {each.text: each.origin for each in trace_numbers(answer, calls, [question])}


@pytest.mark.parametrize(
    ("written", "result"),
    [
        ("1.026", 1.0259556),
        ("54.9%", 0.548651),
        ("55 %", 0.548651),
        ("\u221265.2", -65.17),
        ("1,503", [1503.05]),
        ("1500", 1503.05),
        ("6.02e23", 6.022e23),
        ("1.2 \u00d7 10\u207b\u00b3", 0.00123),
        (r"$1.2 \times 10^{-3}$", 0.00123),
        ("144/625", "144/625"),
        ("06:38:49", "2024-03-09T06:38:49"),
        ("9 March 2024, 06:38:49.8", {"sunrise": [2024, 3, 9, 6, 38, 49.772221]}),
        ("1.2-3.4", {"low": 1.21, "high": 3.38}),
        (".5", 0.5),
        ("9.81 m/s\u00b2", 9.8066),
        ("14", {"handle": "obj_" + "a" * 32, "type": "dict", "value": {"HCl": 14}}),
    ],
)
def test_a_result_is_recognised_as_people_write_it(written, result):
    assert set(origins(f"It is {written}.", call(result)).values()) == {"call"}


@pytest.mark.parametrize(
    ("written", "result"), [("1.027", 1.0259), ("65.2", -65.2), ("3", 2.7), ("1", True), ("100", 120), ("12", "H12")]
)
def test_a_near_miss_is_flagged(written, result):
    assert origins(f"It is {written}.", call(result)) == {written: "unknown"}


def test_names_paths_and_list_marks_are_not_numbers():
    assert origins("1. H2O of T09\n2) see /tmp/20240101-1/a.png\n**Step 3:** obj_" + "1" * 32) == {}
    assert origins("14.") == {"14": "unknown"}


def test_only_what_a_call_produced_counts():
    failed = ToolCall(number=2, tool="lib:f", args={}, reply={"error": {"type": "E", "message": "7.5"}})
    calls = call([42.5, 1.5], args={"x": 42.5}, warnings=["8.5"]), failed
    assert origins("24, 42.5, 1.5, 7.5 and 8.5", *calls, question="After 24 months?") == {
        "24": "given",
        "42.5": "argument",
        "1.5": "call",
        "7.5": "unknown",
        "8.5": "call",
    }


def test_the_most_specific_call_is_named():
    calls = [call([1.5, 2.5], 1), call(2.5, 2), call([2.5, 3.5, 4.5], 3)]
    assert trace_numbers("2.5", calls, [])[0].call == 2


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.floats(-1e300, 1e300), st.sampled_from([".3e", ".2f", ",.1f", ".17g"]))
def test_any_rounding_of_a_result_is_traced(value, form):
    assert set(origins(f"It is {value:{form}}", call(value)).values()) == {"call"}


def test_a_date_or_a_time_is_one_value():
    rising = call(45358.777, about="Date 2024/3/9 06:38:49")
    assert origins("On 9 March 2024 at 06:39, not 07:38 or on 2024-03-10.", rising) == {
        "9 March 2024": "call",
        "06:39": "call",
        "07:38": "unknown",
        "2024-03-10": "unknown",
    }
    assert origins("On 2024-03-09.", question="And on March 9, 2024?") == {"2024-03-09": "given"}


def test_a_small_whole_number_needs_more_than_a_match():
    table = call({"ages": [2, 31, 45, 52, 60], "deaths": 7})
    assert origins("There are 2 groups. We saw 7 deaths.", table) == {"2": "unsure", "7": "call"}


def test_a_number_that_code_merely_typed_in_is_flagged():
    def code(text, result, number):
        return ToolCall(number=number, tool="run_code", args={"code": text}, reply={"result": result})

    calls = code("ratio = 1.372", None, 1), code("[ratio, fit(x[3])]", [1.372, 0.25, 3], 2)
    assert origins("1.37 and 0.25, from 3", *calls) == {"1.37": "argument", "0.25": "call", "3": "unsure"}
