import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolrosella.adapters.python.analysis.docstrings import Documented, parse_docstring
from toolrosella.adapters.python.analysis.forms import read_type

STYLES = {
    "numpy": "Parameters\n----------\nD : float\n    Pipe diameter,\n    [m]\n\nReturns\n-------\nArea",
    "numpy, bent": "Parameters\n==========\nD: float\n    Pipe diameter, [m]\n\nReturns\n=======\nArea",
    "google": "Args:\n    D (float): Pipe diameter,\n        [m]\n\nReturns:\n    Area",
    "sphinx": ":param D: Pipe ``diameter``, [m]\n:type D: float\n:returns: Area",
    "sphinx, typed": ":param float D: Pipe diameter, [m]\n:return: Area",
    "epydoc": "@param D: Pipe diameter, [m]\n@type D: float\n@return: Area",
    "list": "Arguments:\n - D (float) - Pipe diameter, [m]\n\nOutput:\n Area",
}


@pytest.mark.parametrize("style", STYLES)
def test_every_style_says_the_same(style):
    parsed = parse_docstring(f"Compute the area of a :class:`~lab.Pipe` [1]_.\n\n{STYLES[style]}", {"D"})
    assert parsed.summary == "Compute the area of a Pipe [1]."
    assert parsed.parameters == {"D": Documented("float", "Pipe diameter, [m]")}
    assert parsed.returns == "Area"


def test_names_may_share_an_entry_and_be_greek():
    parsed = parse_docstring("Parameters\n----------\nα, β : float\n    Angles")  # noqa: RUF001
    assert list(parsed.parameters.values()) == [Documented("float", "Angles")] * 2


def test_a_signature_line_is_no_summary_and_examples_are_no_parameters():
    parsed = parse_docstring("area(D)\n\nThe area of a circle.\n\nExamples\n--------\nD : 3", {"D"})
    assert (parsed.summary, parsed.parameters) == ("The area of a circle.", {})


@pytest.mark.parametrize(
    ("text", "forms", "choices"),
    [
        ("float, optional (default=1.0)", ["float"], []),
        ("Optional[Union[int, str]]", ["int", "str", "null"], []),
        ("array_like, shape (n, 3)", ["array"], []),
        ("pandas.DataFrame or None", ["table", "null"], []),
        ("list of floats", ["list:float"], []),
        ("{'fast', 'exact'}, default 'fast'", ["str"], ["fast", "exact"]),
        ("Literal[1, 2]", ["int"], [1, 2]),
        (":class:`~astropy.units.Quantity`", ["quantity"], []),
        ("Sequence[object]", ["list", "str"], []),
        ("Sequence[Lens]", ["list:class:lab.Lens"], []),
        ("int or node", ["int", "object"], []),
    ],
)
def test_types_become_forms(text, forms, choices):
    declared = read_type(text, lambda name: "class:lab.Lens" if name == "Lens" else "")
    assert (declared.forms, declared.choices) == (forms, choices)


PIECES = [*"[](){}:,`'\"* \n-=", "Args:", "Returns", "\n---\n", ":param ", "x", "Optional", "list of ", "Literal", "1"]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_no_text_breaks_the_readers(text):
    assert "\n" not in parse_docstring(text, {"x"}).summary
    assert all(read_type(text, lambda name: "").forms)


def test_a_deprecated_way_to_call_it_is_neither_its_summary_nor_its_fate():
    text = "area(f)\n\n.. deprecated:: 1.6\n\n   {}\n   See below.\n\nExplanation\n===========\n\nCompute an area.\n"
    partly = parse_docstring(text.format("Using ``area()`` with a list is deprecated."))
    assert (partly.summary, partly.deprecated) == ("Compute an area.", False)
    assert parse_docstring(text.format("Use ``surface`` instead.")).deprecated


def test_a_field_without_its_colon_is_no_summary():
    assert parse_docstring(":param start (optional) the first node\n:return list of nodes").summary == ""


@pytest.mark.parametrize(
    "text",
    [
        "weigh( (Mol)mol [, (bool)exact=1]) -> float :\n    Weighs it.\n\n    C++ signature :\n        double weigh()",
        "*Overload 1:*\nWeighs it.\n\n|\n",
    ],
)
def test_what_a_binding_generator_adds_is_no_summary(text):
    assert parse_docstring(text).summary == "Weighs it."
