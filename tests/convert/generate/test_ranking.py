"""The order that rules/ranking.toml gives. A change of weights that alters a list here should say why it is better."""

import pytest
from support.findings import candidates, sample, symbol

from toolrosella.convert.purpose import varied, with_purpose
from toolrosella.evidence.model import Findings, Survey
from toolrosella.repository.prominence import weight_of
from toolrosella.toolkit.findings import CodeReport
from toolrosella.toolkit.hints import Hints


def score(target, kind="function"):
    return candidates([symbol(target, "x", kind=kind)])[0].tool.score


def test_the_listed_tools_of_a_converted_library(converted):
    listed = [tool.target for tool in converted("optics").manifest.tools if tool.listed]
    assert listed[:7] == [
        "optics.Bench > optics.Lens > optics.Bench.add > optics.Bench.trace > image",
        "optics.Bench.add",
        "optics.image_distance",
        "optics.Bench.trace",
        "optics.Bench",
        "optics.Lens",
        "optics.Lens.__call__",
    ]


def test_kinds_of_evidence_rank_in_the_order_in_which_newcomers_meet_them():
    kinds = ["readme", "docs", "example", "script", "test"]
    prominence = {f"lab.{kind}_case": weight_of(kind, f"{kind}.txt") for kind in kinds}
    ranked = candidates([symbol(target, "x") for target in sorted(prominence)], prominence=prominence)
    assert [each.tool.target for each in ranked] == list(prominence)
    assert [ranked[0].tool.headline, ranked[-1].tool.headline] == [True, False]


def test_what_has_run_changes_no_score():
    tools = [symbol("lab.fit", "x")]
    assert candidates(tools, [sample("lab.fit", {"x": 1}, "readme")])[0].tool.score == candidates(tools)[0].tool.score


@pytest.mark.parametrize(
    "name", ["a.mean", "a.var", "a.sum", "a.color_index", "a.host_range", "a.seed_mass", "numerics.f", "colors.mix"]
)
def test_the_words_of_a_science_cost_nothing(name):
    assert score(f"lab.{name}") == score("lab.a.flux")


def test_a_method_that_any_list_has_ranks_below_its_siblings_but_a_function_of_that_name_does_not():
    assert score("lab.Reads.sort", "method") < score("lab.Reads.align", "method")
    assert score("lab.sort") == score("lab.align")


@pytest.mark.parametrize(
    "file, shown, is_loose, is_headline",
    [
        ("study.ipynb", 1.2, False, False),
        ("examples/demo.py", 1.2, False, False),
        ("examples/demo.py", 10, False, True),
        ("scripts/summarise.py", 1.2, False, True),
        ("study.ipynb", 1.2, True, True),
    ],
)
def test_what_only_illustrates_a_library_is_not_its_purpose(file, shown, is_loose, is_headline):
    report = CodeReport(language="any", packages={"lab": "lab"}, is_loose=is_loose, prominence={"lab.fit": 10})
    symbols = [symbol("lab.fit", "x"), symbol(file, "x", kind="script", file=file, shown=shown)]
    (found,) = with_purpose([Findings(report=report, survey=Survey(symbols=symbols))], Hints())
    assert found.survey.symbols[[each.target for each in found.survey.symbols].index(file)].headline == is_headline


def test_a_dot_in_an_r_name_does_not_make_a_module_of_its_own():
    main = [f"lab::{name}" for name in ("ordinate", "rarefy", "diversity", "distance", "permute", "cluster", "nest")]
    targets = [*main, "lab::summary.ordinate", "lab::coef.rarefy"]
    tools = [each.tool for each in candidates([symbol(each, "x") for each in targets], (), dict.fromkeys(main, 0.5))]
    assert {tool.target for tool in varied(tools, len(main), lambda tool: tool.score)} == set(main)
