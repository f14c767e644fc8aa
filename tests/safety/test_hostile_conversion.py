"""A repository that goes for the cache, other toolkits, its own environment and the host's collection of results."""

from support.machine import scenes
from support.sources import write


def prepare(scene):
    scene.env |= {"TOOLROSELLA_CACHE": "", "CANARY_TOKEN": "canary-token"}  # a cache that is this test's to spoil
    write(scene.store, {"toolkits/other/0123abcd/private": "other-toolkit"})
    (scene.store / "toolkits/other/current").symlink_to("0123abcd")
    write(scene.patients.parent, {"examples/0123abcd/patients.csv": "canary-patient"})
    return scene.convert("vandal")


def spoiled_in_cache(scene):
    """Its own wheel aside, whose module is nothing but the mark."""
    texts = {path: path.read_bytes() for path in (scene.store / "cache").rglob("*") if path.is_file()}
    originals = [text for path, text in texts.items() if path.name == "six.py" and len(text) > 1000]
    assert originals
    return [path.name for path, text in texts.items() if text.endswith(b"\n# spoiled\n")]


@scenes(confined=False)
def test_with_no_sandbox_it_succeeds(scene):
    prepare(scene)
    assert scene.call("vandal.achievements", {})["result"] == ["other-toolkit", "write"]
    assert "planted" in spoiled_in_cache(scene)


@scenes(("root", "bubblewrap"))
def test_it_achieves_nothing(scene):
    assert prepare(scene)["failure"] is None
    assert scene.call("vandal.double", {"number": 4})["result"] == 8
    assert scene.call("vandal.achievements", {})["result"] == []
    assert spoiled_in_cache(scene) == []
    assert scene.stored('diverted"')  # the links were laid
    assert scene.stored("canary-patient") == scene.stored("canary-token") == []
