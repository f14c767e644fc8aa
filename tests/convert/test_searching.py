"""Repair as a search, among made-up releases."""

import sys
from types import SimpleNamespace

import pytest
from support.index import Index, use_only, write_files

from toolrosella.convert import searching
from toolrosella.convert.conversion import convert
from toolrosella.convert.searching import _may_yield, _sign
from toolrosella.convert.verification import verify
from toolrosella.evidence.model import Observation
from toolrosella.evidence.recordings import failed_evidence
from toolrosella.toolkit.findings import AUTHORS_SLIP, Problem
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.store import Store

HERE = Hints(python=f"3.{sys.version_info.minor}")
USE = 'def length(x):\n    """\n    >>> length(2)\n    20\n    """\n    return {}\n'


@pytest.fixture
def index(tmp_path, monkeypatch):
    use_only(made_up := Index(tmp_path / "index"), monkeypatch)
    monkeypatch.delenv("TOOLROSELLA_CACHE")
    return made_up


def converted(tmp_path, code, requirements="", hints=HERE):
    source = write_files(tmp_path / "ruler", {"ruler/__init__.py": code, "requirements.txt": requirements})
    store, said = Store(tmp_path / "home"), []
    conversion = convert(source, store=store, hints=hints, progress=lambda _, message: said.append(message))
    return conversion, store, [line.partition(" with ")[2] for line in said if line.startswith("probing")]


def test_a_failure_that_gives_way_to_another_is_followed_until_the_package_loads(index, tmp_path):
    for name in ("gauge", "dial"):
        index.wheel(name, "1.0", files={f"{name}.py": "OLD = 5"})
        index.wheel(name, "2.0", files={f"{name}.py": ""})
    code = "import gauge, dial\nUNIT = gauge.OLD + dial.OLD\n" + USE.format("x * UNIT")
    conversion, store, probes = converted(tmp_path, code, "gauge\ndial")
    assert probes == ['pins = ["gauge<2.0"]', 'pins = ["dial<2.0"]']
    assert [each.verified for each in conversion.rounds] == [0, 1]
    assert store.open("ruler").hints().pins == ["gauge<2.0", "dial<2.0"]


def test_a_headline_tool_that_fails_to_run_gets_the_nearest_release_that_serves_it(index, tmp_path):
    for version in ("1.0", "1.1", "2.0", "3.0"):
        keyword = "by" if version < "2" else "factor"
        index.wheel("gauge", version, files={"gauge.py": f"def scale(x, {keyword}): return x * {keyword}"})
    conversion, store, probes = converted(tmp_path, "import gauge\n" + USE.format("gauge.scale(x, by=10)"), "gauge")
    assert probes == ['pins = ["gauge<3.0"]', 'pins = ["gauge<2.0"]']
    assert (conversion.tools["confirmed"], store.open("ruler").manifest.versions["gauge"]) == (1, "1.1")


def test_a_search_that_finds_nothing_changes_nothing_and_keeps_the_given_python(index, tmp_path):
    for version in ("1.0", "2.0"):
        index.wheel("gauge", version)
    code = "import gauge\n" + USE.format("gauge.NEVER")
    conversion, store, probes = converted(tmp_path, code, "gauge")
    assert probes and not any("python" in probe for probe in probes)
    assert (len(conversion.rounds), store.open("ruler").hints()) == (1, HERE)
    assert store.open("ruler").manifest.versions["gauge"] == "2.0"


def test_a_script_that_does_not_parse_is_not_blamed_on_a_version(index, tmp_path):
    source, said = write_files(tmp_path / "notes", {"my models.py": "Title of paper = 1\nprint(2)\n"}), []
    conversion = convert(source, store=Store(tmp_path / "home"), progress=lambda _, message: said.append(message))
    assert conversion.failure.hint == "Mend that file, and convert again."
    assert not [line for line in said if line.startswith("probing")]


@pytest.mark.parametrize(
    ("kind", "message", "sought"),
    [
        ("needs_network", "URLError", ["missing_module"]),
        ("syntax", f"SyntaxError: read {AUTHORS_SLIP}", ["missing_module"]),
        ("changed_api", "no attribute", ["changed_api", "other", "missing_module"]),
    ],
)
def test_what_follows_from_missing_data_or_a_slip_is_not_blamed_on_a_version(kind, message, sought):
    failures = [(kind, message), ("other", "'NoneType' object has no attribute 'loc'"), ("missing_module", "tide")]
    problems = [Problem(stage="observe", where="fit.ipynb", kind=kind, message=text) for kind, text in failures]
    symbol, leads = SimpleNamespace(target="fit"), SimpleNamespace(of=lambda _: ["fit.ipynb"])
    assert [each.kind for each in searching._failures_of(symbol, leads, Observation(problems=problems))] == sought


def test_a_source_that_our_translation_breaks_is_taken_as_written(index, tmp_path):
    both = "class Mark:\n    def __nonzero__(self):\n        return xrange(1)\n    __bool__ = __nonzero__\n"
    conversion, store, _ = converted(tmp_path, both + USE.format("x * 10"))
    toolkit = store.open("ruler")
    assert (conversion.tools["confirmed"], toolkit.hints().as_written) == (1, True)
    assert (toolkit.source / "ruler/__init__.py").read_text().startswith(both)
    assert not (toolkit.folder / "source.patch").exists() and verify("ruler", store=store).drifted == []


def test_a_package_that_only_gathers_others_names_them(index, tmp_path):
    index.wheel("gauge", "1.0")
    files = {"suite/__init__.py": "", "pyproject.toml": '[project]\nname = "suite"\ndependencies = ["gauge"]'}
    failure = convert(write_files(tmp_path / "suite", files), store=Store(tmp_path / "home"), hints=HERE).failure
    assert "only gathers gauge" in failure.message and "pypi:gauge" in failure.hint


def test_one_failure_has_one_sign_in_whichever_folder_it_ran():
    def sign(job, name):
        return _sign(failed_evidence("t.py", f"RuntimeError: no data in '/store/{job}/source/{name}'"))

    assert sign("job-a", "reads") == sign("job-b", "reads") != sign("job-a", "maps")


def test_no_version_is_sought_for_a_program_that_an_example_lacks():
    def yields(status):
        log = f"make: *** [Makefile:5: reads.idx] Error {status}"
        return _may_yield(failed_evidence("t.py", log, log), is_urgent=True)

    assert yields(1) and not yields(127)
