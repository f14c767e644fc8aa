from msgspec.structs import replace

from toolrosella.evidence.leads import Leads
from toolrosella.evidence.model import Environment, Findings, Observation, Survey
from toolrosella.evidence.schedule import FEW_FILES, Scope, plan_for
from toolrosella.toolkit.findings import CodeReport, Evidence, Symbol
from toolrosella.toolkit.hints import Hints

REPORT = CodeReport(
    language="any",
    evidence=[
        Evidence(kind="doctest", file="plot.Rd", mentions=["plot"]),
        Evidence(kind="test", file="tests/fit.R", mentions=["fit.curve"]),
        Evidence(kind="doctest", file="fit.Rd"),
        Evidence(kind="readme", file="README.md"),
        *(Evidence(kind="test", file=f"tests/{number}.R") for number in range(FEW_FILES)),
    ],
)
FIT = Symbol(target="lab::fit.curve", kind="function", worker="", file="fit.Rd", foremost=True)
PLOT = Symbol(target="lab::plot", kind="function", worker="", file="plot.Rd")
FOUND = Findings(report=REPORT, survey=Survey(symbols=[FIT, PLOT]))


def planned(found=FOUND, skip=(), **scope):
    plan = plan_for(found, Environment(workers={}), Hints(skip=list(skip)), Scope(10, **scope))
    return [each.file for each in plan.evidence]


def test_a_conversion_runs_the_readme_and_what_names_its_foremost_tools():
    assert planned() == ["README.md", "fit.Rd", "tests/fit.R"]
    assert planned(skip=["tests/fit*"]) == ["README.md", "fit.Rd"]
    assert len(planned(everything=True)) == len(REPORT.evidence)


def test_a_later_proof_runs_only_what_is_left_for_its_tools():
    found = replace(FOUND, observation=Observation(run_whole=["README.md"], sought={FIT.key: ["fit.Rd"]}))
    assert planned(found, tools={FIT.key}) == ["tests/fit.R"]
    assert planned(found, tools={FIT.key}, again=True) == ["fit.Rd", "tests/fit.R"]
    assert planned(found, tools={PLOT.key}) == ["plot.Rd"]


def test_a_method_is_sought_first_where_its_class_is_named():
    fits = [Symbol(target=f"lab.{each}.fit", kind="method", worker="", owner=f"lab.{each}") for each in ("Cox", "Aft")]
    files = [Evidence(kind="test", file=f"{n}.py", mentions=["fit", each]) for n, each in enumerate(("Aft", "Cox"))]
    leads = Leads(CodeReport(language="any", evidence=files), fits, Hints())
    assert list(map(leads.of, fits)) == [["1.py", "0.py"], ["0.py", "1.py"]]
