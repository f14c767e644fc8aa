from toolrosella.evidence.model import Observation
from toolrosella.evidence.schedule import files_naming, wanted_evidence
from toolrosella.toolkit.findings import CodeReport, Evidence, Symbol
from toolrosella.toolkit.hints import Hints

REPORT = CodeReport(
    language="any",
    prominence={"lab::fit": 3},
    evidence=[
        Evidence(kind="readme", file="README.md", mentions=["fit"]),
        Evidence(kind="doctest", file="plot.Rd", mentions=["plot"]),
        Evidence(kind="doctest", file="fit.Rd", mentions=["fit"]),
        Evidence(kind="test", file="tests/slow.R"),
    ],
)
TOOLS = [Symbol(target=f"lab::{name}", kind="function", worker="", file=f"{name}.Rd") for name in ("plot", "fit")]


def test_prominent_pages_come_first_and_skipped_files_never():
    wanted = wanted_evidence(REPORT, TOOLS, Hints(skip=["tests/*"]))
    assert [each.file for each in wanted] == ["README.md", "fit.Rd", "plot.Rd"]


def test_evidence_can_be_asked_for_by_tool():
    wanted = wanted_evidence(REPORT, TOOLS, Hints(), files_naming(REPORT, ["lab::fit"]))
    assert [each.file for each in wanted] == ["README.md", "fit.Rd"]


def test_what_runs_later_is_no_longer_waiting():
    seen = Observation(ran=["a"], not_reached=["b", "c"]).plus(Observation(ran=["c"]))
    assert (seen.ran, seen.not_reached) == (["a", "c"], ["b"])
