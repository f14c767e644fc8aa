"""An R package with compiled code, converted and then called with inputs that its authors never used."""

import json
import math
import os
import subprocess
from pathlib import Path

import pytest
from support.served import kind, served

from toolrosella.adapters.r.rendering import render
from toolrosella.convert.conversion import convert
from toolrosella.convert.findings_cache import cached_findings
from toolrosella.sharing.history import history_as_code
from toolrosella.toolkit.model import Step

COUNTS = [[3, 0, 1], [2, 2, 0]]


@pytest.fixture(scope="module")
def toolkit(converted):
    return converted("quadrat")


@pytest.fixture(scope="module")
def tools(toolkit):
    return {tool.target.removeprefix("quadrat::"): tool for tool in toolkit.manifest.tools}


@pytest.fixture(scope="module")
def r(toolkit, tmp_path_factory):
    with served(toolkit, tmp_path_factory.mktemp("r")) as client:
        yield client


@pytest.fixture
def rscript(toolkit, monkeypatch):
    """The toolkit's R, which is from now on the machine's own."""
    path = Path(toolkit.expand(toolkit.manifest.workers["r"].command[0]))
    monkeypatch.setenv("PATH", f"{path.parent}:{os.environ['PATH']}")
    return path


def test_statuses_follow_the_evidence(toolkit, tools):
    assert toolkit.manifest.converted
    # The test of `shannon` fails, so it confirms nothing.
    assert [name for name, tool in tools.items() if tool.status == "confirmed"] == ["simpson"]
    unverified = {name for name, tool in tools.items() if not tool.verified}
    assert unverified == {"describe_site", "crash", "pause", "run_program"}


def test_receipts_hold_what_a_call_depends_on(toolkit):
    receipts = {each.target.removeprefix("quadrat::"): each for each in toolkit.receipts()}
    called = {name: [step.tool.partition("::")[2] for step in each.steps] for name, each in receipts.items()}
    assert called["mark_level"][-2:] == ["plot_totals", "mark_level"]
    assert called["resample"] == ["set.seed", "resample"]
    assert receipts["growth"].steps[0].args == {
        "formula": "height ~ year",
        "data": kind("symbol", "quadrat::saplings"),
        "subset": kind("expression", "year > 1"),
    }
    assert (receipts["growth"].origin.file, receipts["growth"].origin.line) == ("man/growth.Rd", 7)


def test_links_between_rd_pages_put_a_tool_forward(toolkit):
    (found,) = cached_findings(toolkit)
    functions = [symbol for symbol in found.survey.symbols if symbol.kind == "function"]
    assert [symbol.target for symbol in functions if symbol.shown] == ["quadrat::growth"]


def test_rd_pages_describe_a_tool(tools):
    assert tools["shannon"].description.startswith("Shannon Diversity. The entropy of the shares of species")
    schema = tools["shannon"].input_schema
    assert (schema["required"], schema["properties"]["na.rm"]["default"]) == (["counts"], False)
    assert "leave out NA" in schema["properties"]["na.rm"]["description"]
    assert "least" in tools["richness"].input_schema["properties"]
    assert tools["run_program"].effects.shell == ["name"]


def test_vectors_missing_values_and_text(r):
    assert r.result("quadrat::simpson", counts=[1, 1, 1, 1]) == 0.75
    assert r.result("quadrat::shannon", counts=[1, None, 1]) is None
    assert r.result("quadrat::shannon", counts=[1, None, 1], **{"na.rm": True}) == math.log(2)
    assert r.result("quadrat::simpson", counts=[0]) == "NaN"
    assert r.reply("quadrat::shannon", counts=[0, 2])["warnings"] == ["empty classes are ignored"]
    name = 'Zürich "α"\\n\n\t\x01 🌱 [1,2]'  # noqa: RUF001
    assert r.result("quadrat::describe_site", name=[name, ""]) == [f"Site {name}.", "Site ."]


def test_factors_dates_and_functions(r):
    assert r.result("quadrat::by_habitat", counts=[1, 2, 4], habitat=["b", "a", "b"]) == {"a": 2, "b": 5}
    assert r.result("quadrat::days_between", dates=["2023-12-31", "2024-03-01"]) == 61
    assert r.result("quadrat::area_under", f="function(x) 2 * x", upper=4) == pytest.approx(16)
    assert r.result("quadrat::area_under", f=kind("function", "lambda x: x**2"), upper=3) == pytest.approx(9)


def test_numbers_that_come_from_numpy_are_plain_ones(r):
    counts = [kind("scalar", 5.0, dtype="float64"), kind("scalar", 5, dtype="int64")]
    assert r.result("quadrat::simpson", counts=counts) == 0.5
    assert r.result("run_code", code="x * 2", inputs={"x": counts[0]}) == 10
    assert "known unit" in r.error("run_code", code="x", inputs={"x": kind("scalar", 5, dtype="timedelta64[s]")})


def test_objects_are_handles_with_parts(r):
    made = r.reply("quadrat::survey", counts=COUNTS, **{"site.name": "bog"})
    assert made["result"]["value"] == {"counts": COUNTS, "site.name": "bog", "totals": [5, 2, 1]}
    assert r.result("quadrat::richness", x=made["handle"], least=3) == [1, 0]
    parts = {"site.name": "bog", "counts[1][0]": 2, "counts[0, 1:]": [0, 1], "$totals[[1]]": 5, "totals[-1]": 1}
    assert {path: r.result("inspect", handle=made["handle"], path=path) for path in parts} == parts
    assert "It has counts, site.name, totals" in r.error("inspect", handle=made["handle"], path="total")
    assert r.result("operate", op="mul", args=[kind("part", made["handle"], path="totals"), 2]) == [10, 4, 2]
    first = kind("part", made["handle"], path="totals[0]")
    assert r.result("quadrat::simpson", counts=[first, 5]) == 0.5
    transect = r.reply("quadrat::Transect", metres=30, stops=4)
    assert transect["result"]["value"] == {"metres": 30, "stops": 4}
    r.reply("operate", op="setattr", args=[transect["handle"], "stops", 7])
    assert r.result("quadrat::spacing", x=transect["handle"]) == 5


def test_tables_as_records_and_as_files(r):
    line = pytest.approx({"(Intercept)": 1, "t": 2})
    assert r.result("quadrat::growth", formula="y ~ t", data=[{"t": t, "y": 1 + 2 * t} for t in range(3)]) == line
    (r.folder / "pines.csv").write_bytes(b"\xef\xbb\xbft;y;plot\r\n-1;-1;a\r\n0,5;2;a\r\n2;;a\r\n3;7;a\r\n4;0;b\r\n")
    assert r.result("quadrat::growth", formula="y ~ t", data="pines.csv", subset='plot == "a"') == line
    assert r.result("quadrat::growth", data={"t": [0, 1], "y": [1, 3]}, x="y ~ t") == line
    summary = r.reply("base::summary", object=r.handle("quadrat::survey", counts=COUNTS))
    assert summary["result"]["value"] == [{"plot": 1, "total": 4}, {"plot": 2, "total": 4}]
    saved = r.reply("inspect", handle=summary["handle"], save="summary.csv")["files"]
    assert Path(saved[0]).read_text().split() == ["plot,total", "1,4.0", "2,4.0"]


def test_a_plot_is_an_image_that_a_later_call_adds_to(r):
    drawn = r.answer("quadrat::plot_totals", x=r.handle("quadrat::survey", counts=COUNTS))
    added = r.answer("quadrat::mark_level", level=3)
    first, second = ([part.data for part in each.content if part.type == "image"] for each in (drawn, added))
    assert len(first) == len(second) == 1 and first != second
    assert "files" not in r.reply("quadrat::simpson", counts=[1, 2])


def test_a_long_result_is_a_preview_with_a_handle(r):
    reply = r.reply("base::cumsum", x=[1] * 50_000)
    assert reply["result"]["truncated"] and len(json.dumps(reply)) < 12_000
    assert r.result("inspect", handle=reply["handle"], path="[-1]") == 50_000


def test_failures_are_errors_in_their_own_words(r):
    assert r.error("quadrat::shannon", counts=[-1]).startswith("RError: counts must not be negative")
    assert "system() cannot be used" in r.error("quadrat::growth", formula='y ~ system("true")', data=[{"y": 1}])
    assert "not one of its parameters" in r.error("quadrat::area_under", f="function(x) get", upper=1)
    assert r.error("base::system", command="true").startswith("UnknownTool")
    assert r.error("quadrat:::simpson_index").startswith("UnknownTool")
    assert "SIGKILL" in r.error("quadrat::crash")
    assert r.error("quadrat::simpson", counts=[1, 1]).startswith("StateLost")
    assert r.result("quadrat::simpson", counts=[1, 1]) == 0.5


def test_cancelling_keeps_the_process_and_text_is_no_number(r):
    assert r.error("quadrat::shannon", counts=["1", "2"]).startswith("InvalidArguments")
    r.result("quadrat::pause", seconds=0)
    r.cancel("quadrat::pause", seconds=200)
    assert r.result("quadrat::simpson", counts=[1, 1]) == 0.5


def test_a_script_is_a_command(r):
    assert r.result("inst/scripts/density.R", plants=9, area=2).strip() == "4.5"
    assert "the area must be positive" in r.error("inst/scripts/density.R", plants=9, area=0)


def test_every_example_renders_as_a_script_that_runs(toolkit, rscript, tmp_path):
    examples = {each.target: each.steps for each in toolkit.receipts() if "::" in each.target}.values()
    script = "".join(render(toolkit.manifest, steps) for steps in examples)
    (tmp_path / "examples").symlink_to(toolkit.files / "examples")
    env = os.environ | {"R_LIBS": str(toolkit.folder / "r-library")}
    done = subprocess.run([rscript, "-"], input=script, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "[1] 25\n" in done.stdout


def test_plain_values_render_as_the_call_read_them(toolkit, rscript):
    data = {"t": [0, 1, 2, 3], "y": [1, 3, 5, 0], "plot": ["a", "a", "a", "b"]}
    steps = [
        Step(tool="quadrat::days_between", args={"dates": ["2023-12-31", "2024-03-01"]}),
        Step(tool="quadrat::growth", args={"formula": "y ~ t", "data": data, "subset": 'plot == "a"'}),
    ]
    env, script = os.environ | {"R_LIBS": str(toolkit.folder / "r-library")}, render(toolkit.manifest, steps)
    done = subprocess.run([rscript, "-"], input=script, env=env, capture_output=True, text=True)
    assert done.stdout.split() == ["[1]", "61", "(Intercept)", "t", "1", "2"], done.stderr


def package(root, code, **more):
    files = {"DESCRIPTION": "Package: tiny\nVersion: 1.0\n", "NAMESPACE": "export(half)\n", "R/half.R": code} | more
    for name, text in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)
    return root


def test_the_machine_s_r_is_used_if_it_has_all_that_is_needed(rscript, store, tmp_path):
    source = package(tmp_path, "half <- function(x) x / 2", **{"README.md": "```r\nhalf(3)\n```\n"})
    conversion = convert(source, name="tiny-r", store=store)
    assert conversion.tools["reproduced"] == 1 and "Used this machine's R and its packages." in conversion.notes
    assert not (store.open("tiny-r").folder / "r").exists()


def test_a_failed_build_shows_the_compiler_s_first_error(rscript, store, tmp_path):
    source = package(tmp_path, "half <- function(x) x / 2", **{"src/half.c": "int half(int n) {\nreturn n / 2 }\n"})
    failure = convert(source, name="bad-r", store=store).failure
    assert failure.kind == "build_error" and failure.hint
    assert "half.c:2:" in failure.message and "error: expected" in failure.message


@pytest.mark.slow
def test_a_table_crosses_between_python_and_r_in_one_toolkit(rscript, store, tmp_path):
    source = tmp_path / "both"
    source.mkdir()
    package(source, "half <- function(data) transform(data, y = y / 2)")
    (source / "requirements.txt").write_text("pandas\n")
    (source / "README.md").write_text(
        "```python\nimport line\nline.total(line.points(2))\n```\n```r\nhalf(data.frame(y = 1:2))\n```\n"
    )
    table = "pandas.DataFrame({'x': range(n), 'y': range(0, 3 * n, 3), 'site': 'a'})"
    code = f"import pandas\ndef points(n):\n    return {table}\ndef total(table):\n    return float(table['y'].sum())\n"
    (source / "line.py").write_text(code)
    assert convert(source, store=store).converted
    with served(store.open("both"), tmp_path) as both:
        halved = both.handle("tiny::half", data=both.handle("line.points", n=4))
        fit = both.result("stats::lm", formula="y ~ x", data=halved)
        assert fit["value"]["coefficients"]["x"] == pytest.approx(1.5)
        assert both.result("line.total", table=halved) == 9


def test_a_folder_of_scripts_is_converted_without_a_package(rscript, store, tmp_path):
    source = tmp_path / "loose-r"
    (source / "data").mkdir(parents=True)
    (source / "data/heights.csv").write_text("cm\n1\n3\n")
    (source / "helpers.R").write_text("centre <- function(x) mean(x)\n")
    (source / "report.R").write_text('source("helpers.R")\nprint(centre(read.csv("data/heights.csv")$cm))\n')
    (source / "top.R").write_text("args <- commandArgs(TRUE)\nheights <- read.csv(args[1])\nprint(max(heights$cm))\n")
    (source / "README.md").write_text("```sh\nRscript top.R data/heights.csv\n```\n")
    assert convert(source, store=store).failure is None
    toolkit = store.open("loose-r")
    verified = {tool.target: tool.verified for tool in toolkit.manifest.tools}
    assert verified == {"report.R": True, "top.R": True, "loose.r.functions::centre": False}
    (tmp_path / "mine.csv").write_text("cm\n8\n5\n")
    with served(toolkit, tmp_path) as scripts:
        assert scripts.result("top.R", heights="mine.csv").strip() == "[1] 8"
        assert scripts.result("loose.r.functions::centre", x=[1, 5]) == 3


def test_code(r):
    (r.folder / "counts.txt").write_text("1 1 1 1\n")
    code = "x <- scan('counts.txt', quiet = TRUE)\nlength(x)\nplot(x)\nsimpson(x) + extra"
    reply = r.reply("run_code", code=code, inputs={"extra": 1})
    assert (reply["result"], reply["stdout"], len(reply["files"])) == (1.75, "[1] 4\n", 1)
    assert reply["used"] == {"confirmed": ["quadrat::simpson"]}
    assert r.result("run_code", code="y <- 2 * x") is None
    assert r.result("run_code", code="unname(coef(lm(y ~ 0 + x)))") == pytest.approx(2)
    assert "Line 2: simpson(x, k = 1)\n The signature is quadrat::simpson(counts)" in r.error(
        "run_code", code="1\nsimpson(x, k = 1)"
    ).replace("\n", "\n ")
    assert "Did you mean quadrat::simpson(counts)?" in r.error("run_code", code="simson(x)")
    assert "None of the code ran" in r.error("run_code", code="x <- (")


def test_map(r):
    (r.folder / "one.csv").write_text("n\n1\n3\n")
    over = {"rows": [{"counts": [1, 1]}, {"counts": "many"}, {"counts": kind("array", "one.csv")}]}
    table = r.result("map", tool="quadrat::simpson", args={"counts": {"$item": "counts"}}, over=over)
    assert [(row["result"], bool(row["error"])) for row in table] == [(0.5, False), (None, True), (0.375, False)]
    r.reply("run_code", code="set.seed(1); seen <- 0")
    args = {
        "code": "seen <- seen + 1\nif (n == 3) crash()\nlist(seen = seen, draw = runif(1))",
        "inputs": {"n": {"$item": "n"}},
    }
    table = r.result("map", tool="run_code", args=args, over={"grid": {"n": list(range(24))}})
    assert "WorkerCrashed" in table.pop(3)["error"]
    assert ({row["seen"] for row in table}, len({row["draw"] for row in table})) == ({1}, 23)
    assert r.result("run_code", code="seen") == 0


def test_code_and_maps_as_a_script(toolkit, rscript, store, tmp_path):
    (tmp_path / "plot-1.txt").write_text("3\n1\n")
    with served(toolkit, tmp_path) as r:
        r.reply("run_code", code="set.seed(1)\nx <- scan(paste0('plot-', 1, '.txt'), quiet = TRUE)")
        args = {"code": "sum(x) * n + sample.int(1000, 1)", "inputs": {"n": {"$item": "n"}}}
        drawn = r.result("map", tool="run_code", args=args, over={"grid": {"n": [1000, 2000]}})
        rows = r.result("map", tool="simpson", args={"counts": {"$item": "c"}}, over={"grid": {"c": [[1, 1], [1, 3]]}})
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (elsewhere / "s.R").write_text(history_as_code("quadrat", store=store))
    env = os.environ | {"R_LIBS": str(toolkit.folder / "r-library")}
    done = subprocess.run([rscript, "s.R"], cwd=elsewhere, env=env, capture_output=True, text=True)
    assert all(f"{row['result']:g}" in done.stdout for row in drawn + rows), done


def test_a_formula_sees_the_variables_given(r):
    (r.folder / "line.csv").write_text("x,y\n1,2\n2,4\n")
    for variables in ({"x": [1, 2], "y": [2, 4]}, kind("table", "line.csv"), "line.csv"):
        fit = r.handle("stats::lm", formula=kind("formula", "y ~ 0 + x", variables=variables))
        assert r.result("inspect", handle=fit, path="coefficients[0]") == pytest.approx(2)
