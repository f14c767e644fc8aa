import jsonschema_rs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.findings import candidates, only, sample, symbol

from toolrosella.adapters.python.analysis.docstrings import Documented
from toolrosella.adapters.python.analysis.parameters import described
from toolrosella.toolkit.findings import Parameter

HANDLE = "obj_" + "0" * 32
ARRAY = {"$kind": "array", "value": [1.0, 2.0]}


def tool_for(documented="", text="", samples=(), **signature):
    parameter = Parameter(name="x", required="default" not in signature, **signature)
    parameters = described([parameter], {"x": Documented(documented, text)}, lambda name: "")
    seen = [sample("lab.f", {"x": value}, forms={"x": [form]}) for value, form in samples]
    return only([symbol("lab.f", *parameters)], seen)


def admits(candidate, value):
    return jsonschema_rs.is_valid(candidate.tool.input_schema, {"x": value})


def test_a_documented_number_has_its_type_default_and_unit():
    assert tool_for("float, optional", "Pipe length, [m]", default="2.5").tool.input_schema == {
        "type": "object",
        "properties": {"x": {"type": "number", "description": "Pipe length, [m].", "default": 2.5}},
        "additionalProperties": False,
    }


@pytest.mark.parametrize(
    ("known", "admitted", "refused"),
    [
        ({"documented": "float"}, [1, 1.5], ["a", None]),
        ({"annotation": "int"}, [3], [1.5, "3"]),
        ({"annotation": "int", "samples": [(1.5, "float")]}, [3, 2.5], ["3"]),
        ({"annotation": "float | None"}, [None, 1], ["a"]),
        ({"documented": "array_like"}, [[1], 1.0, ARRAY, HANDLE, "data.csv"], [True]),
        ({"documented": "callable"}, [{"$kind": "function", "value": "lambda x: x"}, HANDLE], [1, "lambda x: x"]),
        ({"documented": "list of str"}, [["a"], HANDLE], [[1], "a"]),
        ({"annotation": "Literal['a', 'b']"}, ["a"], ["c"]),
        ({"annotation": "Literal['a', 'b'] | None", "default": "None"}, ["a", None], ["c"]),
        ({"documented": "{'a', 'b'}"}, ["a", "newer"], [1]),
        ({"documented": "str", "text": "If None, no weights.", "default": "'w'"}, ["a", None], [1]),
        ({"documented": "node", "samples": [(1, "int")]}, [1, "a", [0, 1]], []),
        ({"samples": [(1, "int")]}, [2.5, "a"], []),
        ({"samples": [(0.5, "float")]}, [1, [1.0, 2.0]], ["a"]),
        ({"samples": [(0.5, "float")], "text": "A number, or a string to parse."}, [1, "x + 1"], []),
        ({"default": "10"}, [2.5], ["a"]),
        ({"default": "None"}, [1, "a", [1], None], []),
    ],
)
def test_only_what_the_authors_rule_out_is_refused(known, admitted, refused):
    candidate = tool_for(**known)
    assert [value for value in admitted + refused if admits(candidate, value)] == admitted


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | st.floats(-9, 9) | st.sampled_from(["", "a", "b", "z"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("k"), inner),
    max_leaves=3,
)
DECLARED = ["", "int", "str", "bool", "list[float]", "list[str]", "Literal['a', 'b']", "dict", "Callable", "tuple"]


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.sampled_from(DECLARED), st.lists(VALUES, min_size=1, max_size=3))
def test_a_call_that_the_authors_made_is_admitted_whatever_they_declared(annotation, values):
    candidate = tool_for(annotation=annotation, samples=[(value, "float") for value in values])
    assert all(admits(candidate, value) for value in values)


@pytest.mark.parametrize(
    ("value", "forms", "plainest"),
    [
        (ARRAY, ["array"], [1.0, 2.0]),
        (ARRAY, ["float", "array"], [1.0, 2.0]),
        (ARRAY, ["array", "list"], ARRAY),
        (ARRAY, ["series"], ARRAY),
        ([{"$kind": "tuple", "value": [1, 2]}], ["list", "list:tuple"], [[1, 2]]),
        (ARRAY | {"dtype": "float32"}, ["array"], ARRAY | {"dtype": "float32"}),
        ({"$kind": "datetime", "value": "2020-01-01"}, ["datetime"], "2020-01-01"),
        ({"$kind": "function", "value": "lambda: 1"}, ["function"], {"$kind": "function", "value": "lambda: 1"}),
    ],
)
def test_a_kind_is_dropped_only_where_the_forms_imply_it(value, forms, plainest):
    candidate = only([symbol("lab.f", "x")], [sample("lab.f", {"x": value}, forms={"x": forms})])
    assert candidate.tool.binding["takes"] == {"x": forms}
    assert candidate.samples[0].steps[0].args == {"x": plainest}


def test_evidence_of_arrays_overrules_a_documented_list():
    assert tool_for("list", samples=[(ARRAY, "array")]).tool.binding["takes"] == {"x": ["array"]}


def test_star_args_are_a_list_and_seen_keywords_stand_beside_the_others():
    parameters = [Parameter(name="parts", kind="var_positional"), Parameter(name="kw", kind="var_keyword")]
    seen = sample("lab.f", {"parts": [ARRAY], "grams": 1.5}, forms={"parts": ["array"], "grams": ["float"]})
    candidate = only([symbol("lab.f", *parameters)], [seen])
    schema = candidate.tool.input_schema
    assert list(schema["properties"]) == ["parts", "grams"]
    assert jsonschema_rs.is_valid(schema, {"parts": [[1.0]], "moles": 2})
    assert candidate.samples[0].steps[0].args["parts"] == [[1.0, 2.0]]


def test_a_method_takes_a_handle_or_its_constructors_arguments():
    focus = Parameter(name="focus", required=True, takes=["quantity"])
    found = candidates([symbol("lab.Lens", focus, kind="constructor"), symbol("lab.Lens.power", kind="method")])
    tool = next(each.tool for each in found if each.tool.kind == "method")
    selves = [HANDLE, {"focus": "5 cm"}, "a lens"]
    assert [jsonschema_rs.is_valid(tool.input_schema, {"self": each}) for each in selves] == [True, True, False]
    assert "(focus)" in tool.input_schema["properties"]["self"]["description"]
    assert tool.binding["constructor"] == {"takes": {"focus": ["quantity"]}}


def test_parameter_names_become_ascii_without_colliding():
    tool = only([symbol("lab.f", "λ", "θ", "theta", "Δt")]).tool
    assert tool.input_schema["required"] == ["lambda", "theta_2", "theta", "Deltat"]
    assert tool.renamed == {"lambda": "λ", "theta_2": "θ", "Deltat": "Δt"}


def test_what_an_adapter_knows_outright_is_served_as_it_is():
    mode = Parameter(name="mode", description="How", schema={"type": "string", "enum": ["a", "b"], "default": "a"})
    assert only([symbol("tool", mode, kind="command")]).tool.input_schema["properties"] == {
        "mode": {"type": "string", "enum": ["a", "b"], "description": "How.", "default": "a"}
    }


def test_an_argument_that_a_real_call_left_out_is_not_required():
    assert only([symbol("pwr::f", "n", "d")], [sample("pwr::f", {"d": 1})]).tool.input_schema["required"] == ["d"]


def test_choices_that_only_the_prose_gives_are_shown():
    schema = tool_for("str", "Use 'Crane' or 'Miller'.", default="'Crane'").tool.input_schema["properties"]["x"]
    assert schema["anyOf"] == [{"type": "string", "enum": ["Crane", "Miller"]}, {"type": "string"}]
