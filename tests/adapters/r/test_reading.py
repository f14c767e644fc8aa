"""What is read from an R repository before any R is at hand."""

import codecs

import pytest

from toolrosella.adapters.r import description, diagnosis, evidence, scripts
from toolrosella.adapters.r.adapter import ADAPTER
from toolrosella.adapters.r.environment import _build_failure
from toolrosella.toolkit.findings import Problem
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.hints import Hints

DESCRIPTION = "Package: lab\nDepends: R (>= 4.1),\n    MASS (>= 7), stats\nImports: data.table,\nLinkingTo: Rcpp\n"


def tree(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


@pytest.mark.parametrize(
    "saved",
    [
        DESCRIPTION.encode(),
        codecs.BOM_UTF8 + DESCRIPTION.replace("\n", "\r\n").encode(),
        DESCRIPTION.encode("utf-16"),
        f"\n{DESCRIPTION}\nAuthor: Ren\xe9e".encode("cp1252"),
    ],
)
def test_a_description_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "DESCRIPTION").write_bytes(saved)
    assert description.requirements(description.description(tmp_path, "")) == ["MASS", "data.table", "Rcpp"]


def test_a_package_in_a_subfolder_is_found_but_a_test_s_is_not(tmp_path):
    tree(tmp_path, {"tests/toy/DESCRIPTION": DESCRIPTION, "tests/toy/R/a.R": ""})
    assert not ADAPTER.applies(tmp_path)
    tree(tmp_path, {"pkg/DESCRIPTION": DESCRIPTION, "pkg/R/a.R": ""})
    assert description.package_folder(tmp_path) == "pkg/"


def test_a_script_counts_beside_any_amount_of_python_unless_it_only_supports_that(tmp_path):
    python = {f"lab/m{number}.py": "" for number in range(40)}
    assert not ADAPTER.applies(tree(tmp_path, python | {"figures/one.R": "plot(1)", "tests/data.R": "print(1)"}))
    assert ADAPTER.applies(tree(tmp_path, {"fit.R": "print(1)"}))


def test_documents_give_only_the_code_that_is_meant_to_run(tmp_path):
    files = {
        "README.md": '```r\nremotes::install_github("a/b")\nf(1)\n```\n```sh\nmake\n```\n```R\n> g(2)\n[1] 4\n```\n',
        "vignettes/a.Rmd": "```{r, eval = FALSE}\nslow()\n```\n```{r}\nquick()\n```\n",
        "vignettes/b.Rnw": "text\n<<one>>=\nh(3)\n@\n",
    }
    chunks = {file: evidence.chunks_of(tree(tmp_path, files), file) for file in files}
    assert chunks == {
        "README.md": [(2, "\nf(1)"), (9, "g(2)\n")],
        "vignettes/a.Rmd": [(5, "quick()")],
        "vignettes/b.Rnw": [(3, "h(3)")],
    }


def test_a_script_s_arguments_are_named_after_its_variables(tmp_path):
    code = "a <- commandArgs(TRUE)\ncounts <- read.csv(a[1])\ntop = if (length(a) > 1) as.integer(a[[2]]) else 3\n"
    found = scripts.program(tree(tmp_path, {"top.R": code}), "top.R", "Rscript").arguments
    assert [(each.name, each.role, each.type, each.required) for each in found] == [
        ("counts", "input", "", True),
        ("top", "", "number", False),
    ]


def test_what_is_missing_becomes_a_hint_once():
    problems = [
        Problem(stage="observe", message="there is no package called 'RColorBrewer'"),
        Problem(stage="environment", kind="system_library", message="fatal error: gsl/gsl_rng.h: No such file"),
    ]
    assert [fix.hints.conda for fix in diagnosis.diagnose(None, None, Hints(), problems)] == [
        ["gsl"],
        ["r-rcolorbrewer"],
    ]
    assert not diagnosis.diagnose(None, None, Hints(conda=["r-rcolorbrewer"]), problems[:1])


def test_a_package_among_a_python_project_s_tools_is_passed_over(tmp_path):
    assert not ADAPTER.applies(
        tree(tmp_path, {"tools/lab/DESCRIPTION": DESCRIPTION, "tools/lab/R/a.R": "", "lab.py": ""})
    )


def test_a_script_runs_beside_the_file_that_it_sources(tmp_path):
    files = {"utils.R": "", "second/utils.R": "", "second/run.R": 'source("utils.R")\nprint(convert(2))'}
    assert scripts.program(tree(tmp_path, files), "second/run.R", "Rscript").folder == "second"


def test_what_a_switch_does_is_read_from_the_script(tmp_path):
    code = """OptionParser(option_list = list(
        make_option(c("-t", "--trim"), action = "store_true", default = TRUE),
        make_option("--center", action = "store_false")))"""
    found = scripts.program(tree(tmp_path, {"a.R": code}), "a.R", "Rscript").arguments
    assert [(each.name, each.sets, each.absent) for each in found] == [("trim", True, True), ("center", False, False)]


def test_paths_from_windows_are_spelled_as_the_files_are(tmp_path):
    toolkit = Toolkit(tmp_path, tmp_path / "home")
    files = {"a.R": 'list.files("data"); read.csv("data\\\\rain.csv"); print("data")', "Data/Rain.csv": ""}
    tree(toolkit.source, files)
    scripts.respell_paths(toolkit, list(files))
    assert (toolkit.source / "a.R").read_text() == 'list.files("Data"); read.csv("Data/Rain.csv"); print("data")'


def test_a_dependency_that_is_too_old_is_named_as_the_cause():
    log = "Error in loadNamespace(j) :\n  namespace 'zoo' 1.7-1 is being loaded, but >= 1.9.0 is required\n"
    assert _build_failure("flow", log).problem.message == "flow needs zoo 1.9.0 or newer, and only 1.7-1 could be had."
