"""Which packages a repository gets, and what is given up when its wishes cannot be met."""

import re
import socket
import sys

import pytest
from support.index import Index, project_with_backend

from toolrosella.adapters.python.environment import interpreters
from toolrosella.toolkit.findings import StageError
from toolrosella.toolkit.hints import Hints

HERE = f"3.{sys.version_info.minor}"
LOCKED_AT_2 = {"uv.lock": '[[package]]\nname = "alpha"\nversion = "2.0"\n'}


def scripts(requirements="", code=""):
    """By default, the code imports all that is required."""
    code = code or "".join(f"import {name.replace('-', '_')}\n" for name in re.findall(r"(?m)^[\w-]+", requirements))
    return {"model.py": code + "\nx = 1", "requirements.txt": requirements, ".python-version": HERE}


def test_packages_are_those_of_the_commits_date(index, builder):
    for version, date in (("1.0", "2020-01-01"), ("2.0", "2026-03-01"), ("3.0", "2026-09-01")):
        index.wheel("alpha", version, date=date)
    assert builder.build(scripts("alpha"), "2026-06-01").prints("import alpha; print(alpha.VERSION)") == "2.0"
    assert builder.build(scripts("alpha"), "2026-06-01", as_of="today").versions["alpha"] == "3.0"


def test_a_requirement_newer_than_the_date_takes_its_earliest_releases(index, builder):
    for version, date in (("1.0", "2020-01-01"), ("2.0", "2026-04-01"), ("3.0", "2026-12-01")):
        index.wheel("alpha", version, date=date)
    built = builder.build(scripts("alpha>=2"), "2026-03-01")
    assert built.versions["alpha"] == "2.0"
    assert "cannot be met" not in built.notes


def test_a_pin_that_does_not_exist_is_relaxed_and_the_others_hold(index, builder):
    for name in ("alpha", "beta"):
        index.wheel(name, "1.0")
        index.wheel(name, "2.0")
    built = builder.build(scripts("alpha==1.5\nbeta==1.0"), python=HERE)
    assert (built.versions["alpha"], built.versions["beta"]) == ("2.0", "1.0")
    assert "alpha==1.5 cannot be met" in built.notes


def test_a_conflict_between_two_dependencies_is_overridden(index, builder):
    index.wheel("alpha", "1.0", requires=["gamma<2"])
    index.wheel("beta", "1.0", requires=["gamma>=2"])
    index.wheel("gamma", "1.0")
    index.wheel("gamma", "2.0")
    built = builder.build(scripts("alpha\nbeta"), python=HERE)
    assert {"alpha", "beta", "gamma"} <= built.versions.keys()
    assert "versions of gamma" in built.notes


def test_a_requirement_that_the_index_lacks_is_left_out_and_reported(index, builder):
    index.wheel("alpha", "1.0")
    built = builder.build(scripts("alpha\nlab-internal==3"))
    assert "alpha" in built.versions
    assert [(problem.kind, problem.where) for problem in built.environment.problems] == [
        ("unresolvable", "lab-internal")
    ]


def test_another_python_is_preferred_to_relaxing_a_pin(index, builder):
    other = next((minor for minor in range(8, 14) if f"3.{minor}" != HERE and interpreters.installed(minor)), None)
    if other is None:
        pytest.skip("only one Python is installed")
    index.wheel("alpha", "1.0", tag=f"cp3{other}-none-any")
    index.wheel("alpha", "2.0")
    built = builder.build(scripts("alpha==1.0"))
    assert built.prints("import sys, alpha; print(sys.version_info[1], alpha.VERSION)") == f"{other} 1.0"


def test_a_lock_files_versions_are_taken_for_indirect_dependencies(index, builder):
    index.wheel("alpha", "1.0", requires=["gamma"])
    index.wheel("gamma", "1.0")
    index.wheel("gamma", "2.0")
    lock = {"poetry.lock": '[[package]]\nname = "gamma"\nversion = "1.0"\n'}
    assert builder.build(scripts("alpha") | lock).versions["gamma"] == "1.0"


def test_an_undeclared_import_never_installs_a_strangers_package(index, builder):
    index.wheel("utils", "1.0")
    index.wheel("sklearn", "1.0")
    index.wheel("scikit-learn", "1.0", module="sklearn")
    built = builder.build(scripts(code="import utils\nimport sklearn\n"))
    assert built.versions.keys() == {"python", "scikit-learn"}
    assert "guessed from the curated map: scikit-learn (for sklearn)" in built.notes


def test_a_guess_is_never_built_from_source(index, builder):
    index.sdist("emcee", "1.0", project_with_backend("emcee"))
    built = builder.build(scripts(code="import emcee\n"))
    assert "emcee" not in built.versions
    assert not (builder.cache / "wheels").exists()


def test_a_declared_dependency_with_no_wheel_is_built_with_its_own_dependencies(index, builder):
    index.wheel("alpha", "1.0", requires=["old-tool"])
    index.sdist("old-tool", "0.3", project_with_backend("old-tool", "0.3", requires=["gamma"]))
    index.wheel("gamma", "1.0")
    assert builder.build(scripts("alpha")).prints("import old_tool, gamma; print(old_tool.VERSION)") == "0.3"


def test_a_requirement_by_address_is_not_looked_up_by_its_name(index, builder):
    index.wheel("labtools", "6.6")
    built = builder.build(scripts("labtools @ git+https://example.org/lab/tools.git", "import labtools\n"))
    assert "labtools" not in built.versions
    assert "labtools is declared by an address" in built.notes


def test_what_the_evidence_imports_is_installed_but_cannot_break_the_requirements(index, builder):
    index.wheel("alpha", "1.0")
    index.wheel("alpha", "2.0")
    index.wheel("pytest", "8.0")
    index.wheel("pint", "1.0")
    index.wheel("seaborn", "1.0", requires=["alpha>=2"])
    test = {"tests/test_model.py": "import pint, seaborn, model\ndef test_it():\n    assert model.x\n"}
    built = builder.build(scripts("alpha==1.0") | test)
    assert built.versions | {"python": ""} == {"python": "", "alpha": "1.0", "pint": "1.0", "pytest": "8.0"}


def test_hints_add_drop_relax_and_pin(index, builder):
    for name in ("alpha", "beta", "gamma", "delta"):
        index.wheel(name, "1.0")
        index.wheel(name, "2.0")
    hints = {"packages": ["delta"], "drop": ["alpha"], "relax": ["beta"], "pins": ["gamma<2"], "python": HERE}
    versions = builder.build(scripts("alpha\nbeta==1.0\ngamma>=2"), **hints).versions
    assert versions | {"python": ""} == {"python": "", "beta": "2.0", "gamma": "1.0", "delta": "2.0"}


def test_cuda_libraries_give_way_to_a_cpu_build(index, builder, monkeypatch):
    monkeypatch.setattr("toolrosella.adapters.python.environment.frameworks.has_gpu", lambda: False)
    index.wheel("nvidia-cublas", "1.0")
    index.wheel("torch", "2.1", requires=["nvidia-cublas"])
    index.wheel("torch", "2.0+cpu")
    versions = builder.build(scripts("torch", "import torch\n")).versions
    assert versions | {"python": ""} == {"python": "", "torch": "2.0+cpu"}


@pytest.mark.parametrize(
    ("hints", "message"),
    [
        ({"pins": ["alpha==9"]}, "No versions of the dependencies fit"),
        ({"packages": ["-e ."]}, "is not a requirement"),
        ({"packages": ["alpha @ https://example.org/alpha.zip"]}, "is not a requirement"),
        ({"python": "2.7"}, "not a usable Python"),
        ({"python": "3.99"}, "not a usable Python"),
        ({"as_of": "last year"}, "not a date"),
        ({"conda": ["https://example.org/channel::gsl"]}, "not a conda package"),
        ({"env": {"A=B": "1"}}, "cannot be an environment variable"),
    ],
)
def test_a_hint_that_cannot_be_followed_is_refused_with_a_next_step(index, builder, hints, message):
    index.wheel("alpha", "1.0")
    with pytest.raises(StageError, match=message) as caught:
        builder.build(scripts("alpha"), **{"python": HERE} | hints)
    assert caught.value.problem.hint


def test_an_unreachable_index_is_not_blamed_on_the_repository(builder, monkeypatch):
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    with socket.socket() as deaf, pytest.raises(StageError) as caught:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("UV_DEFAULT_INDEX", f"http://user:hunter2@127.0.0.1:{deaf.getsockname()[1]}/simple")
        builder.build(scripts("alpha"))
    assert caught.value.problem.kind == "index_unreachable"
    assert "hunter2" not in repr(caught.value.problem)


@pytest.mark.parametrize("date", ["", "2026-06-01"])
def test_an_extra_index_with_wheels_for_another_python_hides_nothing(index, builder, monkeypatch, tmp_path, date):
    extra = Index(tmp_path / "extra")
    extra.wheel("alpha", "1.0", tag="cp27-none-any")
    index.wheel("alpha", "1.0")
    monkeypatch.setenv("UV_INDEX", extra.folder.as_uri())
    assert builder.build(scripts("alpha==1.0"), date, python=HERE).versions["alpha"] == "1.0"


def test_a_private_index_wins_over_a_later_public_version(index, builder, monkeypatch, tmp_path):
    private = Index(tmp_path / "private")
    private.wheel("alpha", "1.0")
    index.wheel("alpha", "99.0")
    monkeypatch.setenv("UV_INDEX", private.folder.as_uri())
    assert builder.build(scripts("alpha")).versions["alpha"] == "1.0"


def test_a_past_date_is_resolved_once_and_the_present_each_time(index, builder):
    index.wheel("alpha", "1.0")
    assert [builder.build(scripts("alpha"), date).versions["alpha"] for date in ("2026-06-01", "")] == ["1.0", "1.0"]
    index.wheel("alpha", "2.0")
    assert [builder.build(scripts("alpha"), date).versions["alpha"] for date in ("2026-06-01", "")] == ["1.0", "2.0"]


def test_a_standard_module_in_a_requirements_file_is_not_fetched(index, builder):
    index.wheel("random", "6.6")
    assert builder.build(scripts("random")).versions.keys() == {"python"}


def test_what_is_listed_but_never_imported_is_installed_only_if_that_is_cheap(index, builder):
    index.wheel("alpha", "1.0")
    index.wheel("torch", "1.0")
    index.sdist("old-tool", "0.3", project_with_backend("old-tool", "0.3"))
    assert builder.build(scripts("alpha\ntorch\nold-tool", "x = 1")).versions.keys() == {"python", "alpha"}


@pytest.mark.parametrize("files", [scripts("alpha==2.0"), scripts("alpha") | LOCKED_AT_2])
def test_an_extra_index_with_no_dates_hides_nothing(index, builder, monkeypatch, tmp_path, files):
    extra = Index(tmp_path / "extra")
    extra.wheel("alpha", "2.0", date="")
    for version in ("1.0", "2.0", "3.0"):
        index.wheel("alpha", version)
    monkeypatch.setenv("UV_INDEX", extra.folder.as_uri())
    assert builder.build(files, "2026-06-01", python=HERE).versions["alpha"] == "2.0"


def test_an_optional_package_does_not_bring_a_framework(index, builder):
    index.wheel("alpha", "1.0")
    index.wheel("pint", "1.0", requires=["beta"])
    index.wheel("beta", "1.0", requires=["torch"])
    index.wheel("torch", "1.0")
    assert builder.build(scripts("alpha", "import alpha, pint")).versions.keys() == {"python", "alpha"}
    assert "torch" in builder.build(scripts("pint")).versions


def test_a_pin_with_wheels_only_for_other_systems_is_built(index, builder):
    index.sdist("alpha", "1.5", project_with_backend("alpha", "1.5"))
    index.wheel("alpha", "1.5", tag="cp27-cp27m-win32")
    index.wheel("alpha", "2.0")
    built = builder.build(scripts("alpha==1.5"), python=HERE)
    assert (built.versions["alpha"], built.environment.substitutes) == ("1.5", [])


def test_a_pin_that_does_not_build_gives_way_to_its_nearest_release_and_is_not_built_again(index, builder):
    index.sdist("alpha", "1.5", project_with_backend("alpha", "1.5", before="raise SystemExit('no')"))
    for version in ("0.9", "1.6", "1.6.1", "2.0", "3.0"):
        index.wheel("alpha", version)
    for builds in (1, 0):
        said = []
        context = builder.context(scripts("alpha==1.5"), progress=lambda _, message, said=said: said.append(message))
        built = builder.build_at(context, Hints(python=HERE))
        assert (built.versions["alpha"], said.count("building alpha==1.5")) == ("1.6", builds)
        assert "alpha==1.5 cannot be met, so 1.6 stands in" in built.notes


def test_the_packages_of_a_family_keep_in_step(index, builder):
    for version, year in (("0.2", 2020), ("0.3", 2022), ("0.4", 2024)):
        index.wheel("jax", version, date=f"{year}-01-01", requires=["jaxlib"])
        index.wheel("jaxlib", version, date=f"{year}-01-02")
    assert builder.build(scripts("jax==0.3"), python=HERE).versions["jaxlib"] == "0.3"


def test_a_framework_that_the_only_module_imports_is_installed_among_many_examples(index, builder):
    index.wheel("torch", "1.0")
    files = {f"examples/e{number}.py": "import motion\nmotion.f()" for number in range(20)}
    files |= {"motion/__init__.py": "import torch\ndef f(): pass", "pyproject.toml": '[project]\nname = "motion"'}
    assert "torch" in builder.build(files, python=HERE).versions


def test_a_release_that_was_built_is_kept_though_its_own_dependency_must_be_built_too(index, builder):
    index.sdist("alpha", "1.0", project_with_backend("alpha", requires=["gamma"]))
    index.sdist("gamma", "1.0", project_with_backend("gamma"))
    index.wheel("alpha", "6.0", date="2026-09-01")
    assert builder.build(scripts("alpha"), "2026-03-01", python=HERE).versions["alpha"] == "1.0"
