"""`only`, `hide`, described parameters and a repository's own hints, without a conversion."""

import pytest
from msgspec.structs import replace
from support.clients import error_of, handle_of, result_of
from support.sources import write
from support.workbench import ANY, TOOLS, install, tool

from toolrosella.convert.authors_hints import authors_hints, without_authors
from toolrosella.convert.curation import curated, unmatched
from toolrosella.errors import UsageError
from toolrosella.gateway import Gateway
from toolrosella.runtime import Policy, Session
from toolrosella.runtime.toolbox import offered
from toolrosella.toolkit.folder import write_json
from toolrosella.toolkit.hints import Description, Hints
from toolrosella.toolkit.model import Step

pytestmark = pytest.mark.anyio
MORE = """
def applied(function, x): return function(x)
class Debt:
    def add(self, amount): return "withheld"
def debt(): return Debt()
"""
MORE_TOOLS = [
    tool("applied", {"function": ANY, "x": ANY}, takes={"function": ["function", "symbol"]}),
    tool("Debt.add", {"self": ANY, "amount": ANY}, kind="method"),
    tool("debt"),
]
README = "# Use\nSums and shouts.\n```python\nworkbench.add(1, 2)\n```\n```python\nworkbench.shout('a')\n```\n"


def gateway_with(workspace, **hints):
    tools = [replace(each, identity=each.target) for each in (*TOOLS, *MORE_TOOLS)]
    toolkit = install(workspace.store, preamble=MORE + "yell = shout", tools=tools)
    (toolkit.source / "README.md").write_text(README)
    write_json(toolkit.manifest_file, curated(toolkit.manifest, Hints(**hints)))
    session = workspace.cleanup.enter_context(Session("gateway", Policy(directory=workspace.data), workspace.store))
    return workspace.cleanup.enter_context(Gateway(session))


async def test_what_is_hidden_is_not_found_described_or_called(workspace):
    gateway = gateway_with(workspace, hide=["shout", "workbench.Tally"])
    assert "shout" not in str(await result_of(gateway, "find_tools", query="shout"))
    guide = str(await result_of(gateway, "guide", query="workbench:README.md"))
    assert ("workbench.add(" in guide, "workbench.shout" in guide) == (True, False)
    for name in ("shout", "workbench.shout", "workbench.yell", "workbench.Tally.add", "tally_of"):
        assert (await error_of(gateway, "describe_tool", tool=f"workbench:{name}")).startswith("UnknownTool")
    assert "workbench.shout" not in await error_of(gateway, "workbench:workbench.shoot")
    assert await result_of(gateway, "workbench:workbench.unlisted", x=1) is not None


async def test_only_leaves_no_way_round(workspace):
    served = ["add", "applied", "debt", "tally", "tally_add", "tally_of"]
    gateway = gateway_with(workspace, only=served)
    names = [each.name for each in offered(workspace.runtime(workspace.store.open("workbench")))]
    assert (sorted(names[:6]), "run_code" in names, "operate" in names) == (served, False, False)
    tally, debt = await handle_of(gateway, "workbench:tally"), await handle_of(gateway, "workbench:debt")
    symbol = {"$kind": "symbol", "value": "workbench.shout"}
    ways = [
        ("call_tool", {"tool": "workbench:shout", "args": {"text": "a"}}),
        ("workbench:workbench.unlisted", {"x": 1}),
        ("workbench:numpy.sum", {"a": [1]}),
        ("workbench:workbench.Tally.merge", {"self": tally, "other": tally}),
        ("workbench:tally_add", {"self": debt, "amount": 1}),
        ("run_code", {"code": "1"}),
        ("operate", {"op": "call", "args": [symbol, "a"]}),
        ("inspect", {"handle": tally, "path": "merge"}),
        ("inspect", {"handle": symbol}),
        ("workbench:applied", {"function": symbol, "x": "a"}),
        ("workbench:applied", {"function": "lambda x: shout(x)", "x": "a"}),
        ("workbench:applied", {"function": "lambda x: workbench.unlisted(x)", "x": 1}),
        ("workbench:applied", {"function": {"$kind": "function", "value": "lambda x: x.merge(x)"}, "x": tally}),
        ("workbench:applied", {"function": {"$kind": "part", "value": tally, "path": "hold"}, "x": 0}),
        ("map", {"tool": "workbench:shout", "args": {"text": "a"}, "over": {"grid": {"n": [1]}}}),
        ("map", {"tool": "workbench:run_code", "args": {"code": "1"}, "over": {"grid": {"n": [1]}}}),
        ("teach", {"toolkit": "workbench", "code": "import workbench"}),
    ]
    for name, args in ways:
        assert (await error_of(gateway, name, **args)).startswith(("NotAllowed", "UnknownTool")), (name, args)
    each = {"tool": "workbench:applied", "args": {"function": {"$kind": "function", "value": {"$item": "f"}}, "x": 2}}
    table = str(
        await result_of(gateway, "map", **each, over={"grid": {"f": ["lambda x: x * 21", "lambda x: echo(x)"]}})
    )
    assert "42" in table and "echo cannot be reached" in table
    assert (
        await result_of(gateway, "workbench:applied", function={"$kind": "function", "value": "lambda x: sqrt(x)"}, x=4)
        == 2
    )
    assert await result_of(gateway, "workbench:tally_add", self=tally, amount=2) == 2
    assert await result_of(gateway, "inspect", handle=tally, path="total") == 2


async def test_a_chain_still_calls_what_is_withheld(workspace):
    gateway = gateway_with(workspace, only=["tally_of"])
    assert await result_of(gateway, "workbench:tally_of", start=1, amount=2) == 3
    each = {"tool": "workbench:tally_of", "args": {"amount": {"$item": "n"}}}
    assert "77" in str(await result_of(gateway, "map", **each, over={"grid": {"n": [77]}}))


def test_parameters_are_described_and_an_example_that_needs_a_hidden_tool_is_not_shown(workspace):
    steps = [Step(tool="workbench.shout", args={"text": "a"}, name="s"), Step(tool="workbench.echo")]
    echo = tool("echo", {"value": ANY}, example=steps, description="Echo.\n\nExample: shout")
    manifest = replace(workspace.toolkit.manifest, tools=[echo, *TOOLS[2:4]])
    hints = Hints(hide=["shout"], descriptions=[Description(target="workbench.scale.μ", text="A mean.")])
    once = curated(manifest, hints)
    assert (once.tools[0].example, once.tools[0].description) == (None, "Echo.")
    assert once.tools[1].input_schema["properties"] == {"mu": {"type": "number", "description": "A mean."}}
    assert curated(once, hints) == once


def test_a_hint_that_matches_nothing_names_the_nearest(tmp_path):
    write(tmp_path, {"examples/slow.py": ""})
    described = [Description(target=target, text="x") for target in ("*", "add.a", "workbench.add.c")]
    hints = Hints(only=["tally*"], hide=["workbench.shoot"], skip=["example/*"], descriptions=described)
    assert unmatched(hints, TOOLS, tmp_path) == [
        "`hide` names 'workbench.shoot', which matches nothing. The nearest is 'workbench.shout'.",
        "`descriptions` names 'workbench.add.c', which matches nothing. The nearest is 'workbench.add.b'.",
        "`skip` names 'example/*', which matches nothing. The nearest is 'examples/slow.py'.",
    ]


def test_the_hints_of_a_repository_come_and_go_with_it(tmp_path):
    write(tmp_path, {"pyproject.toml": '[project]\nname = "a"\n[tool.toolrosella]\nonly = ["f"]\npins = ["numpy<2"]'})
    assert authors_hints(tmp_path) == Hints(only=["f"], pins=["numpy<2"])
    stored = authors_hints(tmp_path).plus(Hints(pins=["scipy<2"]))
    assert without_authors(stored, tmp_path) == Hints(pins=["scipy<2"])
    assert stored.plus(Hints(only=["g"])).only == ["g"]
    write(tmp_path, {"toolrosella.toml": 'hide = ["f"]'})
    with pytest.raises(UsageError, match="Keep one"):
        authors_hints(tmp_path)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('evidence = "../private"', "may not set"),
        ('[[functions]]\nname = "f"\ncode = "pass"', "may not set"),
        ("network = true", "line 1.*unknown field"),
        ('packages = ["a @ file:///a.whl"]', "no place outside"),
        ('conda = ["channel::a"]', "no place outside"),
        ('import_roots = ["a/../../b"]', "no place outside"),
        ('subfolder = "/home"', "no place outside"),
        ('python = "/bin/sh"', "no place outside"),
    ],
)
def test_the_hints_of_a_repository_reach_nothing_outside_the_sandbox(tmp_path, text, said):
    with pytest.raises(UsageError, match=said):
        authors_hints(write(tmp_path, {"toolrosella.toml": text}))
