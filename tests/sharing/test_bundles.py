import gzip
import hashlib
import io
import json
import shutil
import tarfile
from pathlib import Path

import pytest

from toolrosella.api import (
    Policy,
    Store,
    ToolRosellaError,
    call,
    convert,
    export,
    grant,
    install,
    teach,
    update,
    verify,
)
from toolrosella.toolkit.folder import PACKAGE

FIXTURES = Path(__file__).parent.parent / "fixtures"
TOP = "optics-toolkit/"


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """A bundle from a store and a source that no longer exist."""
    base = tmp_path_factory.mktemp("exporter")
    store, source = Store(base / "private-store"), base / "private-source" / "optics"
    shutil.copytree(FIXTURES / "optics", source)
    (source / "LICENSE").write_text((PACKAGE.parents[1] / "LICENSE").read_text())
    (source / "CITATION.cff").write_text("cff-version: 1.2.0\ntitle: Thin lenses\nauthors:\n  - name: The Optics Lab\n")
    assert convert(source, store=store).converted
    toolkit = store.open("optics")
    (toolkit.source / "results").mkdir()
    (toolkit.source / "guide").symlink_to("docs/guide.rst")
    (toolkit.files / "planted").symlink_to(base / "store.lock")
    call("optics", "image_distance", {"focal_length": 123456, "distance": 1}, store=store)
    done, counts = export("optics", output=base, store=store), toolkit.manifest.counts()
    shutil.rmtree(store.root)
    shutil.rmtree(source.parent)
    return done, counts


@pytest.fixture
def here(tmp_path):
    return Store(tmp_path / "store")


def members_of(bundle):
    with tarfile.open(bundle) as tar:
        return {each.name.removeprefix(TOP): tar.extractfile(each).read() for each in tar if each.isfile()}


def repacked(exported, tmp_path, change, *, reseal=True, links=()):
    """`change` edits the files, in which the JSON records are parsed."""
    files = members_of(exported[0].path)
    files |= {name: json.loads(files[name]) for name in ("bundle.json", "manifest.json", "receipts.json")}
    change(files)
    index = files.pop("bundle.json")
    files = {name: each if isinstance(each, bytes) else json.dumps(each).encode() for name, each in files.items()}
    if reseal:
        index["files"] = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    with tarfile.open(path := tmp_path / "changed.tar.gz", "w:gz", compresslevel=1) as tar:
        for name, content in (files | {"bundle.json": json.dumps(index).encode()}).items():
            member = tarfile.TarInfo(TOP + name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
        for name, target in links:
            member = tarfile.TarInfo(TOP + name)
            member.type, member.linkname = tarfile.SYMTYPE, target
            tar.addfile(member)
    return path


def test_a_bundle_gives_credit_lists_its_data_and_holds_nothing_private(exported):
    done, files = exported[0], members_of(exported[0].path)
    readme = files["README.md"].decode()
    assert all(text in readme for text in ("MIT", "Thin lenses", "source/LICENSE", "source/CITATION.cff"))
    assert "source/tests/data/lenses.txt" in done.data_files and all(name in readme for name in done.data_files)
    assert not any(name.endswith((".py", "LICENSE")) for name in done.data_files)
    assert not any(name.startswith(("python/", "bytecode/", "files/planted")) for name in files)
    files["findings.json.gz"] = gzip.decompress(files["findings.json.gz"])
    private = (b"private-store", b"private-source", b"123456", bytes(PACKAGE))
    assert not [(name, text) for name in files for text in private if text in files[name] and name[-4:] != ".whl"]


def test_an_installed_toolkit_is_whole(exported, here, cli):
    (done, counts), env = exported, {"TOOLROSELLA_HOME": str(here.root)}
    first = cli("install", done.path, "--json", env=env)
    assert first.returncode == 0, first.stderr
    said, toolkit = json.loads(first.stdout), here.open("optics")
    assert (said["tools"], said["drifted"], said["versions"]) == (counts, [], {}) and said["held"] > 20
    assert (toolkit.source / "results").is_dir() and (toolkit.source / "guide").is_symlink()
    assert call("optics", "optics.image_distance", {"focal_length": 10, "distance": 30}, store=here)["result"] == 15
    assert install(done.path, store=here).unchanged
    with pytest.raises(ToolRosellaError, match="came from a bundle"):
        update("optics", store=here)
    assert "never_shown" in teach("optics", "import optics\noptics.formulas.never_shown(7)", store=here).tools
    assert Path(export("optics", output=here.root.parent, store=here).path).is_file()


def test_what_a_bundle_claims_is_checked_here(exported, here, tmp_path):
    def forge(files):
        manifest, receipts = files["manifest.json"], files["receipts.json"]
        manifest["workers"] = {"python": {"command": ["/bin/false"], "read": [str(tmp_path)], "env": {"A": "b"}}}
        manifest["source"] |= {"spec": str(tmp_path), "content_id": "sha256:of-something-popular"}
        tools = {tool["name"]: tool for tool in manifest["tools"]}
        tools["power"]["worker"] = "smuggled"
        receipts[:] = [each for each in receipts if each["target"] != tools["scaled"]["target"]]
        code = "source/src/optics/formulas.py"
        files[code] = files[code].replace(b"return -image_distance(", b"return image_distance(")

    done = install(repacked(exported, tmp_path, forge), name="lenses", store=here)
    manifest = here.open("lenses").manifest
    tools = {tool.name: tool for tool in manifest.tools}
    assert {drift.target for drift in done.drifted} == {tools["magnification"].target}
    statuses = [tools[name].status for name in ("image_distance", "magnification", "scaled", "power")]
    assert statuses == ["confirmed", "untested", "untested", "failed"]
    assert str(tmp_path) not in str((manifest.workers, manifest.source)) and "A" not in manifest.workers["python"].env
    assert manifest.source.content_id.startswith("bundle:")
    assert not verify("lenses", store=here).drifted

    # The name is now taken. A bundle that replaces it inherits no grant, and one that fails replaces nothing.
    grant("lenses", Policy(read=tmp_path), store=here)
    with pytest.raises(ToolRosellaError, match="--force"):
        install(exported[0].path, name="lenses", store=here)
    broken = repacked(exported, tmp_path, lambda files: files.update({"source/src/optics/__init__.py": b"1 / 0"}))
    with pytest.raises(ToolRosellaError, match="nothing was installed"):
        install(broken, name="lenses", force=True, store=here)
    assert here.open("lenses").manifest == manifest
    assert not install(exported[0].path, name="lenses", force=True, store=here).drifted
    assert grant("lenses", store=here).read == []


@pytest.mark.parametrize(
    ("change", "terms", "message"),
    [
        (lambda files: files["bundle.json"].update(format=99, files=7), {"reseal": False}, "newer format 99"),
        (lambda files: files["manifest.json"].update(format=99), {"reseal": False}, "newer format 99"),
        (lambda files: files.update({"source/README.md": b"other"}), {"reseal": False}, "not as it was exported"),
        (lambda files: files.pop("receipts.json"), {}, "receipts.json is missing"),
        (lambda files: files.update({"receipts.json": {"a": 1}}), {}, "receipts.json cannot be read"),
        (lambda files: files.update({"findings.json.gz": b"plain"}), {}, "findings.json.gz cannot be read"),
        (lambda files: files.update({"hints.toml": b'subfolder = "../.."'}), {}, "outside the source"),
        (lambda files: files.update({"../escaped": b""}), {}, "points outside"),
        (lambda files: files["bundle.json"].update(name="../up"), {}, "no usable name"),
        (lambda files: files["bundle.json"].update(empty_folders=["source/../../up"]), {}, "leads outside"),
        (lambda files: None, {"links": [("source/up", "../python/bin")]}, "leads outside"),
        (lambda files: None, {"links": [("figures", "source")]}, "leads outside"),
    ],
)
def test_a_damaged_or_newer_bundle_is_refused(exported, here, tmp_path, change, terms, message):
    with pytest.raises(ToolRosellaError, match=message) as refusal:
        install(repacked(exported, tmp_path, change, **terms), store=here)
    assert refusal.value.exit_code == 1 and not list(here.root.glob("*/*"))


@pytest.mark.parametrize("place", [0, 100, 0.5, -2000, -6])
def test_a_cut_or_flipped_file_is_refused(exported, here, tmp_path, place):
    whole = bytearray(Path(exported[0].path).read_bytes())
    at = int(len(whole) * place) if isinstance(place, float) else place
    cut = whole[:at]
    whole[at] ^= 0xFF
    for content in (cut, whole):
        (tmp_path / "bundle").write_bytes(content)
        with pytest.raises(ToolRosellaError, match="damaged"):
            install(tmp_path / "bundle", store=here)


def test_an_archive_of_source_code_is_not_a_bundle(here, tmp_path):
    with pytest.raises(ToolRosellaError, match="toolrosella convert"):
        install(shutil.make_archive(tmp_path / "code", "zip", FIXTURES / "optics"), store=here)


@pytest.mark.slow
@pytest.mark.parametrize("fixture", ["tallyc", "fieldwork", "parsers", "orbits", "quadrat"])
def test_other_kinds_of_toolkit_travel_too(converted, here, tmp_path, fixture):
    counts = converted(fixture).manifest.counts()
    done = install(export(fixture, output=tmp_path).path, store=here)
    assert (done.tools, done.drifted) == (counts, []) and done.held
