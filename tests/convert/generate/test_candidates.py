import msgspec
import pytest
from support.findings import candidates, only, sample, symbol

from toolrosella.convert.generate.names import TOOL_NAME
from toolrosella.errors import UsageError
from toolrosella.toolkit.findings import Parameter
from toolrosella.toolkit.hints import Chain, Description
from toolrosella.toolkit.model import Step, Witness


def names(symbols, **more):
    return {each.tool.target: each.tool.name for each in candidates(symbols, **more)}


def test_aliases_are_one_tool_and_samples_find_it_by_any_path():
    symbols = [
        symbol("lab.f", "x", identity="lab._a.f", aliases=["lab.a.f"]),
        symbol("lab.g", "x", identity="lab._a.f"),
    ]
    seen = [sample("lab.a.f", {"x": 1}), sample("lab.g", {"x": 2}), sample("lab.b.h", {"x": 3}, identity="lab._a.f")]
    candidate = only(symbols, [*seen, sample("other.f", {"x": 4})])
    assert candidate.tool.aliases == ["lab.a.f", "lab.g"]
    assert [each.steps[0].args["x"] for each in candidate.samples] == [1, 2, 3]


def test_samples_are_tried_in_order_of_what_they_prove_and_how_they_read():
    seen = [
        sample("lab.f", {}, steps=[], reason="a socket"),
        sample("lab.f", {"x": "void"}, "readme", expected=Witness(void="it returned None")),
        sample("lab.f", {"x": "hint"}, "hint"),
        sample("lab.f", {"x": "long" * 999}, "readme"),
        sample("lab.f", {"x": "docs"}, "docs"),
        sample("lab.f", {"x": "checked"}, "test", checked=True),
        sample("lab.f", {"x": "readme"}, "readme"),
        sample("lab.f", {"x": "readme"}, "notebook"),
    ]
    order = [each.steps[0].args["x"][:7] if each.steps else None for each in only([symbol("lab.f", "x")], seen).samples]
    assert order == ["readme", "checked", "docs", "longlon", "hint", "void", None]


@pytest.mark.parametrize(
    ("target", "kind", "name"),
    [
        ("lab.flow.dP_from_K", "function", "dp_from_k"),
        ("lab.CoxPHFitter.fit", "method", "cox_ph_fitter_fit"),
        ("lab.Lens.__call__", "method", "lens_call"),
        ("lab.SeqIO.parse", "function", "seq_io_parse"),
        ("lab.inspect", "function", "lab_inspect"),
        ("lab.größe_λ", "function", "grosse_lambda"),
        ("pwr::pwr.t.test", "function", "pwr_t_test"),
        ("lessons/01 Step 1.ipynb", "script", "run_01_step_1"),
        ("seqtk seq", "command", "seqtk_seq"),
        ("lab.ParticleSizeDistributionOfSolids.mean_size_by_mass", "method", "particle_size_mean_size_by_mass"),
    ],
)
def test_names_read_as_the_library_spells_them(target, kind, name):
    assert names([symbol(target, kind=kind)]) == {target: name}


def test_a_shared_name_goes_to_the_topmost_and_equals_are_all_qualified():
    targets = ["lab.density", "lab.gas.density", "lab.a.flux", "lab.b.flux", "lab.Froude", "lab.froude"]
    found = names(map(symbol, targets))
    assert [found[target] for target in targets[:4]] == ["density", "gas_density", "a_flux", "b_flux"]
    assert len(set(found.values())) == len(targets)
    assert names(map(symbol, reversed(targets)), prominence={"lab.gas.density": 99}) == found


def test_awkward_names_still_suit_every_client():
    targets = [f"lab.{'x' * 60}{n}" for n in range(12)] + ["lab.計算", "lab.変換", "3d.py", "lab._"]
    found = names(map(symbol, targets)).values()
    assert len(set(found)) == len(targets)
    assert all(map(TOOL_NAME.fullmatch, found))


def test_hints_name_describe_and_promote_by_any_path():
    symbols = [symbol("lab.main_job", "x"), symbol("lab.utils.f", aliases=["lab.f"], summary="Old.")]
    said = [Description(target="lab.f", text="Mine"), Description(target="lab.f", text="A model's", by="model")]
    first = candidates(symbols, names={"lab.f": "flux"}, descriptions=said, promote=["lab.f"])[0].tool
    assert (first.name, first.description) == ("flux", "Mine.")


@pytest.mark.parametrize("name", ["Not Allowed", "inspect"])
def test_a_hinted_name_that_cannot_be_served_is_an_error(name):
    with pytest.raises(UsageError, match=name):
        candidates([symbol("lab.f")], names={"lab.f": name})


def test_what_the_readme_shows_outranks_the_rest_and_helpers_come_last():
    order = ["lab.balance", "lab.mass", "lab.volume", "lab.utils.flatten", "lab.utils.set_verbosity"]
    seen = [sample("lab.balance", {"x": 1}, "readme"), sample("lab.mass", {"x": 1}, "notebook")]
    seen += [sample(target, {"x": 1}, "test") for target in order[2:]]
    assert [each.tool.target for each in candidates([symbol(t, "x") for t in sorted(order)], seen)] == order


def test_without_a_docstring_the_name_and_nearby_prose_describe_a_tool():
    seen = sample("lab.getAccel", {}, context="## Forces. Now compute the **acceleration** of each `body`:")
    text = only([symbol("lab.getAccel", file="lab.py")], [seen]).tool.description
    assert text.startswith("Get accel (from lab.py).")
    assert "Now compute the acceleration of each body" in text


def test_repository_text_is_bounded_and_holds_nothing_invisible():
    hostile = "Adds.\x1b[2J\u202e\u200b\U000e0041\n\n" + "More words here. " * 5000
    parameter = Parameter(name="x", description=hostile, documented_type=hostile, default=hostile)
    hidden = Parameter(name="y", schema={"default": "a\u200b", "examples": ["b\u202e", "c"]})
    texts = {"summary": hostile, "returns": hostile, "documentation": hostile, "notes": [hostile]}
    tool = only([symbol("lab.f", parameter, hidden, **texts)], [sample("lab.f", {}, context=hostile[:99])]).tool
    whole = msgspec.json.encode(tool).decode()
    assert whole.replace("…", "").isascii()
    assert "\\u001b" not in whole
    assert len(tool.description) < 700
    assert len(whole) < 9000


REACTION = [
    symbol("lab.Reaction.by_formula", "formula", owner="lab.Reaction"),
    symbol("lab.Reaction.balance", Parameter(name="exact"), kind="method", summary="Balance it."),
]
BUILD = Step(tool="lab.Reaction.by_formula", args={"formula": "H2 + O2 --> H2O"}, name="r")
BALANCE = Step(tool="lab.Reaction.balance", args={"self": {"$step": "r"}})
READ = {"handle": {"$step": "r"}, "path": "formula"}


def test_the_readmes_build_run_and_read_becomes_one_tool():
    read = sample("inspect", READ, "readme", [BUILD, BALANCE], expected=Witness(value="2H2 + O2 --> 2H2O"))
    chain = candidates(REACTION, [sample(BALANCE.tool, BALANCE.args, "readme", [BUILD]), read])[0]
    assert (chain.tool.kind, chain.tool.name) == ("chain", "reaction_balance_from_formula")
    assert chain.tool.input_schema["required"] == ["formula"]
    assert [step.args for step in chain.tool.steps] == [
        {"formula": {"$arg": "formula"}},
        {"self": {"$step": "r"}, "exact": {"$arg": "exact"}},
        READ,
    ]
    assert chain.samples[0].steps == [Step(tool=chain.tool.target, args=BUILD.args)]
    assert chain.samples[0].expected == read.expected


def test_no_chain_comes_from_a_test_or_bakes_in_example_data():
    symbols = [*REACTION, symbol("lab.example")]
    from_test = sample(BALANCE.tool, BALANCE.args, "test", [BUILD])
    baked = sample(BALANCE.tool, BALANCE.args | {"exact": True}, "readme", [Step(tool="lab.example", name="r")])
    assert "chain" not in {each.tool.kind for each in candidates(symbols, [from_test, baked])}


def test_a_hinted_chain_is_tried_on_its_own_values_and_proves_no_more_than_that_it_runs():
    hinted = Chain(name="balanced", description="Balance", steps=[BUILD, BALANCE], parameters={"equation": "1.formula"})
    chain = candidates(REACTION, chains=[hinted])[0]
    assert chain.tool.steps[0].args == {"formula": {"$arg": "equation"}}
    assert chain.samples[0].steps == [Step(tool="balanced", args={"equation": "H2 + O2 --> H2O"})]
    assert (chain.samples[0].origin.kind, chain.samples[0].expected) == ("hint", None)


def test_a_hinted_chain_with_a_parameter_in_no_step_is_an_error():
    with pytest.raises(UsageError, match=r"'3\.x'"):
        candidates(REACTION, chains=[Chain(name="c", description="", steps=[BUILD], parameters={"x": "3.x"})])


@pytest.mark.parametrize(("built", "steps"), [("lab.Lens", 1), ("lab.ThickLens", 2)])
def test_an_example_is_one_call_where_self_can_be_the_constructors_arguments(built, steps):
    symbols = [symbol("lab.Lens", "focus", kind="constructor"), symbol("lab.Lens.power", kind="method")]
    seen = sample("lab.Lens.power", {"self": {"$step": "a"}}, before=[Step(tool=built, args={"focus": 2}, name="a")])
    example = next(each.samples[0].steps for each in candidates(symbols, [seen]) if each.samples)
    assert len(example) == steps
    assert example[-1].args == {"self": {"focus": 2} if steps == 1 else {"$step": "a"}}


def test_without_tutorials_what_the_other_docstrings_speak_of_comes_first():
    targets = ["lab.Blasius", "lab.Churchill", "lab.friction_factor", "lab.Moody"]
    symbols = [symbol(each, "x", summary=each, documentation="Gives the friction factor.") for each in targets]
    assert candidates(symbols)[0].tool.target == "lab.friction_factor"


def test_a_tool_that_no_evidence_calls_takes_the_tables_that_its_code_was_seen_to_take():
    data = Parameter(name="data", required=True, takes=["array"])
    symbols = [
        symbol(f"lab.{name}", data, file="m.py", line=line) for name, line in [("ols", 5), ("logit", 5), ("f", 9)]
    ]
    seen = sample("lab.ols", {"data": {"x": [1]}}, forms={"data": ["table", "table:like:{}"]})
    takes = {each.tool.target: each.tool.binding["takes"]["data"] for each in candidates(symbols, [seen])}
    assert (takes["lab.logit"], takes["lab.f"]) == (["table", "array"], ["array"])
