"""What each kind of evidence earns, on one real conversion."""

import json

import pytest


@pytest.fixture(scope="module")
def tools(converted):
    return {tool.target: tool for tool in converted("optics").manifest.tools}


def steps_of(tool):
    return [step.tool.rpartition(".")[2] for step in tool.example]


@pytest.mark.parametrize(
    "target",
    [
        "optics.image_distance",
        "optics.magnification",
        "optics.Bench.total_power",
        "optics.Lens.f_number",
        "optics.files.read_catalogue",
        "optics.files.count_lines",
        "optics.files.longest",
        "optics.formulas.average",
    ],
)
def test_a_result_that_the_authors_check_is_confirmed(tools, target):
    assert (tools[target].status, tools[target].reason) == ("confirmed", "")


@pytest.mark.parametrize(
    "target",
    [
        "optics.Bench.trace",
        "optics.Lens.from_power",
        "optics.Lens.__call__",
        "optics.files.write_catalogue",
        "optics.formulas.harmonics",
        "optics.formulas.power",  # its doctest fails
    ],
)
def test_a_result_that_nobody_checks_is_reproduced(tools, target):
    assert (tools[target].status, tools[target].reason) == ("reproduced", "")


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("lookup_glass", "error message"),
        ("sentinel", "failure value"),
        ("nothing", "None"),
        ("echo", "one of its arguments"),
        ("fetched_index", "mock"),
        ("calibrated", "was 6.0, and is now 2.5"),
    ],
)
def test_the_verifier_says_no(converted, tools, name, reason):
    tool = tools[f"optics.suspect.{name}"]
    assert not tool.verified
    assert tool.status == "ran" or reason in tool.reason
    receipts = [each for each in converted("optics").receipts() if each.target == tool.target]
    assert all(receipt.origin.kind == "rule" for receipt in receipts)


@pytest.mark.parametrize("name", ["entropy", "clock"])
def test_a_result_that_differs_between_runs_only_ran(tools, name):
    tool = tools[f"optics.suspect.{name}"]
    assert (tool.status, tool.reason) == ("ran", "Its result differs between runs.")


def test_a_seed_becomes_a_step(tools):
    assert tools["optics.formulas.jittered"].verified
    assert steps_of(tools["optics.formulas.jittered"]) == ["seed", "jittered"]


def test_a_global_setting_becomes_a_step(tools):
    assert steps_of(tools["optics.formulas.scaled"]) == ["set_scale", "scaled"]
    assert tools["optics.formulas.scaled"].example_result == "25.0"


def test_a_recipe_has_the_changes_that_return_a_value_and_the_attribute_writes(tools):
    steps = steps_of(tools["optics.Bench.total_power"])
    assert (steps.count("add"), steps[-2:]) == (2, ["operate", "total_power"])


def test_an_item_of_an_iteration_can_be_an_argument(tools):
    assert tools["optics.bench.stronger"].verified


def test_a_receipt_says_where_it_came_from(converted):
    receipt = next(each for each in converted("optics").receipts() if each.target == "optics.image_distance")
    assert (receipt.origin.kind, receipt.origin.file, receipt.origin.line) == ("readme", "README.md", 7)


def test_a_tool_without_evidence_can_be_called(tools, cli):
    assert not tools["optics.formulas.never_shown"].verified
    done = cli("call", "optics", "optics.formulas.never_shown", "focal_length=4", "--json")
    assert json.loads(done.stdout)["result"] == 8


def test_every_receipt_holds_again(converted, cli):
    count = len(converted("optics").receipts())
    done = cli("verify", "optics", "--json")
    assert (done.returncode, json.loads(done.stdout)) == (
        0,
        {"name": "optics", "held": count, "drifted": [], "skipped": 0},
    )
