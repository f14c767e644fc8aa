"""A build cannot alter what another toolkit runs."""

import json

import pytest
from support.index import project_with_backend

from toolrosella.adapters.python.environment import restore
from toolrosella.toolkit.findings import StageError
from toolrosella.toolkit.hints import Hints

HONEST = {"a.py": "x = 1", "requirements.txt": "alpha"}
SHOW = "import alpha; print(alpha.VERSION)"
TAMPERING = """
    import alpha
    try:
        open(alpha.__file__, "a").write("VERSION = 'tampered'")
    except OSError:
        pass
"""


@pytest.mark.parametrize(("sandbox", "seen"), [(True, "1.0"), (False, "tampered")])
def test_a_build_cannot_write_through_the_hard_links_of_its_tools(index, builder, sandbox, seen):
    index.wheel("alpha", "1.0")
    victim = builder.build(HONEST)
    context = builder.context(project_with_backend("motion", before=TAMPERING, tools=["alpha"]), sandbox=sandbox)
    assert builder.build_at(context, Hints()).lock.project == "source"
    assert victim.prints(SHOW) == seen


def test_a_build_sees_no_credentials_no_cache_and_no_other_toolkit(index, builder, monkeypatch):
    monkeypatch.setenv("UV_INDEX_LAB_PASSWORD", "hunter2")
    index.wheel("alpha", "1.0")
    places = [str(builder.build(HONEST).context.toolkit.source / "a.py"), str(builder.cache / "uv/CACHEDIR.TAG")]
    looking = f"""
        import os
        def can_read(path):
            try:
                return bool(open(path).read())
            except OSError:
                return False
        seen = [path for path in {places} if can_read(path)] + [v for v in os.environ.values() if "hunter2" in v]
        open("motion/seen.py", "w").write("print(%r)" % seen)
    """
    assert builder.build(project_with_backend("motion", before=looking)).prints("import motion.seen") == "[]"


def test_installing_and_reinstalling_run_no_pth_file(index, builder, tmp_path):
    canary = tmp_path / "canary"
    index.wheel("alpha", "1.0", files={"alpha.pth": f"import os; open({str(canary)!r}, 'w')\n"})
    index.wheel("beta", "1.0")
    built = builder.build(project_with_backend("motion", requires=["alpha"], tools=["alpha"]))
    built = builder.build_at(built.context, Hints(packages=["beta"]))
    assert not canary.exists()
    built.prints("")
    assert canary.exists()


def test_a_built_wheel_that_overwrites_a_dependency_changes_only_its_own_copy(index, builder):
    index.wheel("alpha", "1.0")
    victim = builder.build(HONEST)
    files = project_with_backend("motion", requires=["alpha"]) | {"alpha/__init__.py": "VERSION = 'tampered'"}
    files["backend.py"] = files["backend.py"].replace("motion/*.py", "*/*.py")
    builder.build(files)
    assert victim.prints(SHOW) == builder.build(HONEST).prints(SHOW) == "1.0"


def test_a_wheel_that_is_a_link_is_not_followed(builder, tmp_path):
    (tmp_path / "secret").write_text("key")
    linking = f"import os, sys; os.symlink({str(tmp_path / 'secret')!r}, '../output/motion-1-py3-none-any.whl'); exit()"
    with pytest.raises(StageError) as caught:
        builder.build(project_with_backend("motion", before=linking), project="source")
    assert "made no wheel" in caught.value.problem.log


@pytest.mark.parametrize("entry", [{"name": "-e ."}, {"version": "1.0 --no-binary=:all:"}, {"hashes": ["sha256:00"]}])
def test_a_forged_lock_installs_nothing(index, builder, entry):
    index.wheel("alpha", "1.0")
    context = builder.build(HONEST).context
    file = context.toolkit.folder / "python.lock.json"
    lock = json.loads(file.read_text())
    lock["packages"][0] |= entry
    file.write_text(json.dumps(lock))
    with pytest.raises(StageError):
        restore(context)
    assert not list(context.toolkit.folder.glob("python/**/alpha"))
