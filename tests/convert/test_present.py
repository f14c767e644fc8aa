from toolrosella.convert.present import present
from toolrosella.runtime.builtins import BUILT_IN
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.model import Step, Tool


def tool(name, status="reproduced", score=3.0, **more):
    fields = {"target": f"lab.{name}", "kind": "function", "worker": "w", "description": "Does it."} | more
    return Tool(name=name, status=status, score=score, input_schema={}, **fields)


def listed(tools, **hints):
    return [each.name for each in present(tools, Hints(**hints)) if each.listed]


def test_forty_are_listed_with_the_built_in_tools_and_they_come_first():
    shown = present([tool(f"f{n}", score=n) for n in range(100)], Hints())
    room = 40 - len(BUILT_IN)
    assert [each.listed for each in shown] == [True] * room + [False] * (100 - room)
    assert [each.name for each in shown[:2]] == ["f99", "f98"]


def test_no_status_hides_a_headline_tool():
    tools = [tool(f"f{n}", score=5) for n in range(60)]
    assert listed([*tools, tool("main", "untested", 4, headline=True)])[0] == "main"


def test_lesser_untested_tools_are_listed_only_when_nothing_has_run_and_failed_ones_never():
    unproven = [tool("untested", "untested", 3), tool("failed", "failed", 9)]
    assert listed([*unproven, tool("ran", "ran"), tool("verified")]) == ["verified", "ran"]
    assert listed(unproven) == ["untested"]


def test_a_list_is_not_padded_with_helpers():
    wanted = [tool(f"f{n}") for n in range(10)]
    assert len(listed([*wanted, tool("helper", score=-1)])) == 10
    assert listed([tool("helper", score=-1)]) == ["helper"]


def test_one_module_does_not_fill_the_list():
    tools = [tool(f"f{n}", score=4, target=f"lab.big.f{n}") for n in range(60)]
    assert "other" in listed([*tools, tool("other", score=3, target="lab.small.other")])


def test_hints_promote_and_hide():
    tools = [tool("a"), tool("b"), tool("c", "untested", 0, aliases=["lab.see"])]
    assert listed(tools, promote=["lab.see"], hide=["lab.a"]) == ["c", "b"]


def test_a_description_shows_a_real_call_by_the_names_that_clients_see():
    steps = [
        Step(tool="lab.Lens", args={"λ": 500}, name="lens"),
        Step(tool="lab.Lens.power", args={"self": {"$step": "lens"}}),
    ]
    lens = tool("lens", target="lab.Lens", renamed={"lambda": "λ"})
    power = tool("lens_power", score=9, target="lab.Lens.power", example=steps, example_result="20.0")
    assert present([lens, power], Hints())[0].description == (
        'Does it.\n\nExample: <lens> = lens({"lambda": 500}); lens_power({"self": "<lens>"}) gives 20.0'
    )


def test_a_long_example_is_shortened_visibly():
    example = [Step(tool="lab.f", args={"x": list(range(5000)), "unit": "m"})]
    text = present([tool("f", example=example)], Hints())[0].description
    assert text.endswith('f({"x": [0, 1, 2, 3, 4, 5, 6, 7, "…"], "unit": "m"})')


def test_presenting_again_changes_nothing_and_follows_a_change_of_status():
    tools = [tool("a", "ran", notes=["Translated."], example=[Step(tool="lab.a")]), tool("b", "untested"), tool("c")]
    once = present(tools, Hints())
    assert present(once, Hints()) == once
    assert ["Not verified" in each.description for each in once] == [False, True, True]
    once[1].status = "confirmed"
    assert present(once, Hints())[0].description == "Does it.\n\nTranslated.\nExample: a({})"


def test_the_main_class_does_not_give_way_to_the_helpers_of_others():
    methods = [tool(f"m{n}", score=4.5, target=f"lab.Graph.m{n}") for n in range(30)]
    helpers = [tool(f"h{n}", score=1.5, target=f"lab.part{n}.inner.h{n}") for n in range(30)]
    assert {each.name for each in methods} <= set(listed(methods + helpers))
