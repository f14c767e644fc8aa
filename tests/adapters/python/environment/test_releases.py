"""A published build takes the place of nothing but an unedited checkout of the project's own repository."""

import pytest
from support.index import project_with_backend
from support.sources import commit, git

from toolrosella.api import Store, call, convert, update, verify
from toolrosella.evidence.model import ReleaseInstead
from toolrosella.toolkit.findings import StageError

HOME = "https://github.com/lab/motion"
SHARED = "".join(f"CONSTANT_OF_THE_STANDARD_MODEL_{number} = {number} / 1000\n" for number in range(60))


def code(half_life):
    return (
        SHARED + f'def half_life():\n    """\n    >>> half_life()\n    {half_life}\n    """\n    return {half_life}\n'
    )


@pytest.fixture
def forge(tmp_path, index, monkeypatch):
    """The project, which is slow to build and is ahead of its release, and a fork of it."""
    monkeypatch.setenv("TOOLROSELLA_GITHUB_URL", (tmp_path / "forge").as_uri())
    files = project_with_backend("motion", "2.0.dev0") | {"motion/__init__.py": code(5730)}
    files |= {"setup.py": "setup(ext_modules=[])"} | {f"native/{number}.pyx": "" for number in range(30)}
    for owner in ("lab", "student"):
        commit(tmp_path / "forge" / owner / "motion", files)
    for version, date in (("1.9", "2021-01-01"), ("2.1", "2022-01-01")):
        published = {"motion/__init__.py": code(5568)}
        index.wheel("motion", version, date=date, files=published, headers=[f"Project-URL: Source, {HOME}"])
    return tmp_path / "forge"


@pytest.fixture
def clone(forge, tmp_path):
    git(tmp_path, "clone", forge / "lab/motion", "motion")
    git(tmp_path / "motion", "remote", "set-url", "origin", "git@github.com:lab/motion.git")
    return tmp_path / "motion"


def half_life(builder, source):
    return builder.build(str(source)).prints("import motion; print(motion.half_life())")


@pytest.mark.parametrize("source", ["student/motion", "lab/motion@main"])
def test_a_fork_or_a_ref_is_built(forge, builder, source):
    assert half_life(builder, source) == "5730"


@pytest.mark.parametrize(
    "change",
    [
        lambda clone: (clone / "native/3.pyx").write_text("# faster"),
        lambda clone: (clone / "native/3.pyx").unlink(),
        lambda clone: (clone / "motion/extra.py").touch(),
        lambda clone: commit(clone, {"native/3.pyx": "# faster"}),
        lambda clone: git(clone, "checkout", "--detach"),
        lambda clone: git(clone, "remote", "remove", "origin"),
    ],
    ids=["edited", "deleted", "added", "committed", "pinned", "of unknown origin"],
)
def test_a_checkout_that_is_not_known_to_be_its_upstream_is_built(clone, builder, change):
    change(clone)
    assert half_life(builder, clone) == "5730"


def test_not_even_a_hint_puts_a_wheel_in_the_place_of_edited_code(clone, builder):
    (clone / "motion/__init__.py").write_text(code(5731))
    with pytest.raises(StageError, match="toolrosella convert pypi:motion"):
        builder.build(str(clone), project="wheel")


def test_a_stranger_that_claims_the_address_is_not_taken(forge, index, builder):
    index.wheel("motion", "2.0.dev0", files={"motion/__init__.py": "FRAMES = 25"}, headers=[f"Home-page: {HOME}"])
    assert half_life(builder, "lab/motion") == "5730"


def test_the_project_s_own_address_gets_the_release_of_its_time(forge, builder):
    with pytest.raises(ReleaseInstead, match=r"pypi:motion==1\.9"):
        builder.build("lab/motion")


def test_a_toolkit_is_the_release_that_was_converted_until_the_checkout_is_edited(clone, tmp_path, monkeypatch):
    monkeypatch.setenv("TOOLROSELLA_CACHE", str(tmp_path / "cache"))
    store = Store(tmp_path / "store")
    conversion = convert(clone, store=store)
    assert (conversion.source, conversion.substituted, conversion.tools["confirmed"]) == ("pypi:motion==1.9", True, 1)
    source = store.open("motion").manifest.source
    assert (source.spec, source.version, source.commit) == ("pypi:motion==1.9", "1.9", "")
    assert call("motion", "motion.half_life", {}, store=store)["result"] == 5568
    assert convert(clone, store=store).unchanged

    (clone / "motion/__init__.py").write_text(code(5731))
    assert "motion/__init__.py" in verify("motion", store=store).outdated
    assert not update("motion", store=store, yes=True).conversion.substituted
    assert call("motion", "motion.half_life", {}, store=store)["result"] == 5731


def test_a_release_of_years_later_does_not_stand_in(forge, builder):
    built = builder.build("lab/motion", "2018-01-01")
    assert built.prints("import motion; print(motion.half_life())") == "5730"
