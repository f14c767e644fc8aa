"""Releases on a loopback index, and finding the index that the user's uv or pip is set to."""

import base64
import hashlib
import json

import pytest
from support.sources import archive, write

from toolrosella.errors import ToolRosellaError, UsageError
from toolrosella.packages.indexes import PYPI, configured

FILES = ["my_lens-1.0.tar.gz", "my_lens-1.10.tar.gz", "my_lens-1.10-py3-none-any.whl", "my_lens-2.0rc1.tar.gz"]
FILES += ["my_lens-0.9-py3-none-any.whl", "my_lens-1.11.tar.gz"]
LOGIN = "Basic " + base64.b64encode(b"ada:secret").decode()


def publish(server, names=FILES, index="simple", form="html", base="../../files"):
    entries = []
    for name in names:
        if not (path := server.root / "files" / name).exists():
            archive(path, {"which" if name.endswith(".whl") else "top/which": name})
        entries.append((name, hashlib.sha256(path.read_bytes()).hexdigest(), "1.11" in name))
    page = "".join(f'<a href="{base}/{n}#sha256={h}" {"data-yanked" * y}>{n}</a>' for n, h, y in entries)
    if form == "json":
        files = [{"filename": n, "url": f"{base}/{n}", "hashes": {"sha256": h}, "yanked": y} for n, h, y in entries]
        page = json.dumps({"files": files})
    write(server.root, {f"{index}/my-lens/index.html": page})


@pytest.mark.parametrize("form", ["html", "json"])
@pytest.mark.parametrize(
    ("wanted", "chosen"),
    [("My.Lens", 1), ("my-lens==1.0", 0), ("my_lens<1", 4), ("my-lens==2.0rc1", 3), ("my-lens==1.11", 5)],
)
def test_the_newest_fitting_source_archive_is_taken(fetch, server, form, wanted, chosen):
    publish(server, form=form)
    copy = fetch(f"pypi:{wanted}")
    assert copy.files == {"which": FILES[chosen]}
    assert (copy.info.name, copy.info.wheel_only) == ("my-lens", chosen == 4)


def test_a_download_is_retried_kept_and_checked(fetch, server, tmp_path):
    publish(server)
    server.script[f"/files/{FILES[1]}"] = [503, 429]
    assert fetch("pypi:my-lens").files == fetch("pypi:my-lens").files
    assert sum(path.startswith("/files") for path, _ in server.asked) == 3
    (server.root / "files" / FILES[0]).write_text("swapped")
    with pytest.raises(ToolRosellaError, match="does not match the hash"):
        fetch("pypi:my-lens==1.0")
    assert len(list((tmp_path / "cache/sources").iterdir())) == 1


def test_a_public_package_does_not_displace_a_private_one(fetch, server, monkeypatch):
    publish(server, FILES[1:])
    publish(server, FILES[:1], index="private")
    monkeypatch.setenv("UV_INDEX", f"{server.url}/private")
    assert fetch("pypi:my-lens").info.version == "1.0"


@pytest.mark.parametrize(("public", "chosen"), [(FILES[1:3], 1), (FILES[1:2], 2)])
def test_a_mirror_of_wheels_is_completed_only_by_an_index_with_the_same_wheel(
    fetch, server, monkeypatch, public, chosen
):
    publish(server, public)
    publish(server, FILES[2:3], index="mirror")
    monkeypatch.setenv("UV_INDEX", f"{server.url}/mirror")
    assert fetch("pypi:my-lens").files == {"which": FILES[chosen]}


@pytest.mark.parametrize("kept_in", ["address", "variables", "netrc"])
@pytest.mark.parametrize("files_on", ["127.0.0.1", "localhost"])
def test_a_login_goes_to_the_index_alone(fetch, server, tmp_path, monkeypatch, kept_in, files_on):
    publish(server, base=f"{server.url.replace('127.0.0.1', files_on)}/files")
    settings = {
        "address": {"UV_DEFAULT_INDEX": f"{server.url.replace('//', '//ada:secret@')}/simple"},
        "variables": {
            "UV_INDEX": f"a={server.url}/simple",
            "UV_INDEX_A_USERNAME": "ada",
            "UV_INDEX_A_PASSWORD": "secret",
        },
        "netrc": {"NETRC": str(write(tmp_path, {"netrc": "machine 127.0.0.1 login ada password secret"}) / "netrc")},
    }
    for name, value in settings[kept_in].items():
        monkeypatch.setenv(name, value)
    assert "secret" not in repr(fetch("pypi:my-lens").info)
    assert [login for _, login in server.asked] == [LOGIN, LOGIN if files_on == "127.0.0.1" else None]


def test_a_folder_of_archives_works_with_no_index(fetch, server, monkeypatch):
    publish(server, FILES[:2])
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(server.root / "files"))
    assert (fetch("pypi:my-lens").info.version, server.asked) == ("1.10", [])


@pytest.mark.parametrize(
    ("wanted", "statuses", "base", "message"),
    [
        ("absent", [], "../../files", "no package named absent"),
        ("my-lens==7", [], "../../files", r"no release ==7.*1\.11, 1\.10"),
        ("my-lens", [401], "../../files", "401"),
        ("my-lens", [500] * 3, "../../files", "Cannot read the package index.*500"),
        ("my-lens", [], "../../gone", "Cannot download.*404"),
        ("my-lens", [], "file:///somewhere", "names files on this machine"),
    ],
)
def test_bad_input(fetch, server, monkeypatch, wanted, statuses, base, message):
    publish(server, base=base)
    server.script["/simple/my-lens/"] = list(statuses)
    monkeypatch.setenv("UV_DEFAULT_INDEX", f"{server.url.replace('//', '//ada:secret@')}/simple")
    with pytest.raises(ToolRosellaError, match=message) as failure:
        fetch(f"pypi:{wanted}")
    assert "secret" not in str(failure.value)


def test_variables_come_before_files_and_uv_before_pip(tmp_path, monkeypatch):
    pip = "\ufeff[global]\r\nindex_url = https://pip-file.invalid/\r\nextra-index-url =\r\n  https://more.invalid\r\n"
    write(tmp_path, {"pip.conf": pip, "uv.toml": '[[index]]\nurl = "https://uv-file.invalid"\ndefault = true'})
    monkeypatch.delenv("UV_DEFAULT_INDEX")
    assert configured().urls == (PYPI,)  # the working directory's files are not read
    layers = [("PIP_CONFIG_FILE", "pip.conf", "pip-file"), ("UV_CONFIG_FILE", "uv.toml", "uv-file")]
    layers += [("PIP_INDEX_URL", "https://pip.invalid", "pip"), ("UV_INDEX_URL", "https://uv.invalid", "uv")]
    for name, value, host in layers:
        monkeypatch.setenv(name, value)
        assert configured().default == f"https://{host}.invalid"
    assert "https://more.invalid" in configured().extra
    write(tmp_path, {"uv.toml": "[[index]"})
    with pytest.raises(UsageError, match=r"uv\.toml"):
        configured()
