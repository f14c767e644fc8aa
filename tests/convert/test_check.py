import pytest
from msgspec.structs import replace
from support.findings import candidates, only, sample, symbol

from toolrosella.convert.check import check
from toolrosella.toolkit.findings import Parameter
from toolrosella.toolkit.hints import Chain
from toolrosella.toolkit.model import Step

BROKEN = symbol("lab.gui.draw", load_error="No module named 'wx'")


def checked(symbols, samples=(), **hints):
    return {each.tool.target: each for each in check(candidates(symbols, samples, **hints))}


def test_what_cannot_be_loaded_fails_with_its_reason_and_takes_its_chains_along():
    chain = Chain(name="show", description="Show", steps=[Step(tool="lab.gui.draw")])
    found = checked([BROKEN], [sample("lab.gui.draw", {})], chains=[chain])
    assert {target: (each.tool.status, each.tool.reason, each.samples) for target, each in found.items()} == {
        "lab.gui.draw": ("failed", "No module named 'wx'", []),
        "show": ("failed", "One of its steps cannot run: lab.gui.draw cannot be loaded.", []),
    }


@pytest.mark.parametrize(
    ("seen", "why"),
    [
        (sample("lab.f", {"x": 1, "old": 2}), "lab.f has no parameter old"),
        (sample("lab.f", {}, expected=None), "lab.f gets no value for x"),
        (sample("lab.f", {}, steps=[], reason="x is a socket"), "x is a socket"),
        (sample("lab.f", {"x": 1}, before=[Step(tool="lab.gui.draw")]), "lab.gui.draw cannot be loaded"),
    ],
)
def test_a_sample_that_does_not_fit_is_dropped_with_its_place_and_reason(seen, why):
    candidate = checked([symbol("lab.f", "x"), BROKEN], [seen])["lab.f"]
    assert candidate.samples == []
    assert (candidate.tool.status, candidate.tool.reason) == (
        "untested",
        f"Its example at doctest.txt:1 cannot be replayed: {why}.",
    )


def test_samples_fit_under_the_targets_own_names_and_after_calls_of_dependencies():
    good = sample("lab.f", {"θ": 1}, before=[Step(tool="numpy.random.seed", args={"seed": 0})])
    candidate = checked([symbol("lab.f", "θ")], [sample("lab.f", {}, expected=None), good])["lab.f"]
    assert (candidate.samples, candidate.tool.reason) == ([good], "")


def test_an_adapters_schema_is_brought_within_the_clients_limits():
    pair = Parameter(name="pair", schema={"type": "array", "prefixItems": [{}, {}]})
    either = Parameter(name="either", schema={"type": ["array", "string"]})
    assert checked([symbol("lab.f", pair, either)])["lab.f"].tool.input_schema["properties"] == {
        "pair": {"type": "array", "items": {}},
        "either": {"anyOf": [{"type": "array", "items": {}}, {"type": "string"}]},
    }


def test_a_name_that_clients_refuse_is_never_served():
    candidate = only([symbol("lab.f")])
    (refused,) = check([replace(candidate, tool=replace(candidate.tool, name="lab.f"))])
    assert refused.tool.status == "failed"
