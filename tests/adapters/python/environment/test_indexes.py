"""Indexes and channels as laboratories and companies run them."""

import base64
import hashlib
import io
import json
import ssl
import subprocess
import sys
import tarfile
from email.utils import formatdate

import pytest
from support.index import Index, write_files
from support.loopback import Response, files_in, serving

from toolrosella.adapters.native import toolchain as native
from toolrosella.adapters.python.environment import frameworks, interpreters
from toolrosella.adapters.r import toolchain as r
from toolrosella.packages import channels, conda, system, web
from toolrosella.toolkit.findings import StageError
from toolrosella.toolkit.hints import Hints

HERE = f"3.{sys.version_info.minor}"
DAY = "2026-06-01"


def needing(*names):
    return {"model.py": "".join(f"import {name}\n" for name in names), "requirements.txt": "\n".join(names)}


@pytest.fixture
def private(tmp_path):
    return Index(tmp_path / "private")


@pytest.fixture
def pauses(monkeypatch):
    """The pauses that the reader of addresses makes, which take no time."""
    made = []
    monkeypatch.setattr(web, "time", type("Clock", (), {"sleep": made.append, "time": lambda: 1000.0}))
    return made


def test_a_mirror_without_dates_serves_many_packages_and_no_date_is_claimed(index, builder):
    names = [f"part{number}" for number in range(31)]
    for name in names:
        index.wheel(name, "1.0", date="", requires=["deep"])
    index.wheel("deep", "1.0", date="")
    built = builder.build(needing(*names), DAY, python=HERE)
    assert {*names, "deep"} <= built.versions.keys()
    assert "gives no dates" in built.notes and "as of" not in built.notes
    index.wheel("deep", "2.0", date="")
    assert builder.build(needing(*names), DAY, python=HERE).versions["deep"] == "2.0"


def test_an_undated_private_package_beats_its_namesake_and_the_rest_keep_the_date(index, private, builder, monkeypatch):
    private.wheel("alpha", "1.0", date="")
    index.wheel("alpha", "9.0")
    for version, date in (("1.0", "2020-01-01"), ("2.0", "2026-09-01")):
        index.wheel("copied", version, date=date)
        private.wheel("copied", version, date="")
    monkeypatch.setenv("UV_INDEX", private.folder.as_uri())
    built = builder.build(needing("alpha", "copied"), DAY, python=HERE)
    assert (built.versions["alpha"], built.versions["copied"]) == ("1.0", "1.0")
    assert f"as of {DAY}" in built.notes and "newest that fit: alpha." in built.notes


def test_a_package_from_after_the_date_is_named(index, builder):
    index.wheel("alpha", "1.0", date="2026-07-01")
    assert "allowed a later date: alpha." in builder.build(needing("alpha"), DAY, python=HERE).notes


@pytest.mark.parametrize("variable", ["UV_INDEX", "UV_DEFAULT_INDEX"])
def test_an_index_may_answer_403_for_a_name_that_it_lacks(index, private, builder, monkeypatch, variable):
    private.wheel("alpha", "1.0")
    index.wheel("beta", "1.0")
    with serving(files_in(private.folder, missing=403)) as url:
        monkeypatch.setenv("UV_INDEX", index.folder.as_uri())
        monkeypatch.setenv(variable, url)
        built = builder.build(needing("alpha", "beta", "absent"), DAY, python=HERE)
        assert builder.context("pypi:beta").source.version == "1.0"
    assert {"alpha", "beta"} <= built.versions.keys()
    assert "absent is not on the package index" in built.notes


def test_a_refused_login_is_not_taken_for_a_missing_name(index, private, builder, monkeypatch):
    private.wheel("alpha", "1.0")
    index.wheel("alpha", "9.0")
    right = "Basic " + base64.b64encode(b"ada:p@ss").decode()

    def answer(request):
        given = request.headers.get("authorization")
        return files_in(private.folder)(request) if given == right else Response("", 403 if given else 401)

    with serving(answer) as url:
        monkeypatch.setenv("UV_INDEX", url.replace("//", "//ada:expired@"))
        for source in (needing("alpha"), "pypi:alpha"):
            with pytest.raises(StageError) as failure:
                builder.build(source, python=HERE)
            assert failure.value.problem.kind == "index_unreachable"
        monkeypatch.setenv("UV_INDEX", url.replace("//", "//ada:p%40ss@"))
        assert builder.build(needing("alpha"), python=HERE).versions["alpha"] == "1.0"


@pytest.mark.parametrize("retry_after", ["50", formatdate(1050, usegmt=True)])
def test_a_busy_index_gets_the_pause_that_it_asks_for(index, builder, monkeypatch, pauses, retry_after):
    index.wheel("alpha", "1.0")
    busy = Response("", 429, {"retry-after": retry_after})
    with serving(lambda request: files_in(index.folder)(request) if sum(pauses) >= 50 else busy) as url:
        monkeypatch.setenv("UV_DEFAULT_INDEX", url)
        monkeypatch.setenv("UV_HTTP_RETRIES", "0")
        assert builder.build(needing("alpha"), python=HERE).versions["alpha"] == "1.0"
    assert pauses == [50]


def test_a_pause_of_an_hour_is_not_sat_out(pauses):
    with serving(lambda _: Response("", 429, {"retry-after": 3600})) as url, pytest.raises(web.Unavailable) as failure:
        web.page(url, "*/*")
    assert "60 min" in str(failure.value) and not pauses


def conda_channel(folder, name, depends=(), version="1.0"):
    """With one package, whose one file names the channel."""
    about = {"name": name, "version": version, "build": "0", "build_number": 0, "subdir": "noarch"}
    about |= {"depends": list(depends), "noarch": "generic"}
    paths = {"paths": [{"_path": f"share/{name}", "path_type": "hardlink"}], "paths_version": 1}
    files = {"info/index.json": json.dumps(about), "info/paths.json": json.dumps(paths), f"share/{name}": folder.name}
    archive = folder / "noarch" / f"{name}-{version}-0.tar.bz2"
    archive.parent.mkdir(parents=True)
    with tarfile.open(archive, "w:bz2") as tar:
        for inside, text in files.items():
            member = tarfile.TarInfo(inside)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    listing = {"packages": {archive.name: about | {"sha256": hashlib.sha256(archive.read_bytes()).hexdigest()}}}
    (archive.parent / "repodata.json").write_text(json.dumps(listing))
    return folder


@pytest.mark.parametrize("variable", ["REQUESTS_CA_BUNDLE", "PIP_CERT"])
def test_the_certificates_that_pip_trusts_are_trusted_for_all_downloads(
    index, builder, tmp_path, monkeypatch, variable
):
    make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
    server = "-CA root.pem -CAkey root.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    for name, more in (("root", "-addext keyUsage=keyCertSign"), ("server", server)):
        command = f"openssl {make} -subj /CN={name} -keyout {name}.key -out {name}.pem {more}"
        subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "server.pem", tmp_path / "server.key")
    index.wheel("alpha", "1.0")
    conda_channel(index.folder / "forge", "ground")
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    with serving(files_in(index.folder), tls) as url:
        with pytest.raises(web.Unavailable, match="CERTIFICATE"):
            web.page(url, "*/*")
        monkeypatch.setenv("UV_DEFAULT_INDEX", url)
        monkeypatch.setenv("TOOLROSELLA_CONDA_CHANNEL", f"{url}/forge")
        monkeypatch.setenv(variable, str(tmp_path / "root.pem"))
        built = builder.build("pypi:alpha", python=HERE)
        assert built.prints("import alpha; print(alpha.VERSION)") == "1.0"
        assert conda.install(built.context, tmp_path / "prefix", ["ground"]) == {"ground": "1.0"}


def test_only_the_user_adds_a_conda_channel(builder, tmp_path, monkeypatch):
    monkeypatch.setenv("TOOLROSELLA_CONDA_CHANNEL", str(conda_channel(tmp_path / "forge", "ground")))
    biology = conda_channel(tmp_path / "biology", "aligner", ["ground"])
    context, prefix, other = builder.context(needing()), tmp_path / "prefix", tmp_path / "other"
    for spec in ("aligner", "biology::aligner", f"{biology.as_uri()}::aligner"):
        with pytest.raises(StageError) as failure:
            conda.install(context, prefix, [spec])
        assert failure.value.problem.kind == "unresolvable"
    with serving(files_in(tmp_path)) as url:
        monkeypatch.setenv(channels.EXTRA, f"{url.replace('//', '//ada:secret@')}/biology")
        assert conda.offered(context, ["aligner", "absent"]) == {"aligner"}
        for spec in ("biology::aligner", "aligner"):
            assert conda.install(context, prefix, [spec]) == {"aligner": "1.0", "ground": "1.0"}
    assert [(prefix / "share" / name).read_text() for name in ("aligner", "ground")] == ["biology", "forge"]
    lock = conda.lock_file(prefix).read_text()
    assert "secret" not in lock and "127.0.0.1" not in lock
    monkeypatch.delenv(channels.EXTRA)
    conda.lock_file(other).write_text(lock)  # as a bundle would bring it
    with pytest.raises(StageError, match=f"'biology' is not one of your conda channels.*{channels.EXTRA}"):
        conda.install(context, other, ["aligner"])


def test_a_busy_conda_channel_gets_its_pause_too(builder, tmp_path, monkeypatch, pauses):
    served, busy = files_in(conda_channel(tmp_path / "forge", "ground").parent), Response("", 429, {"retry-after": 50})
    with serving(lambda request: served(request) if pauses else busy) as url:
        monkeypatch.setenv("TOOLROSELLA_CONDA_CHANNEL", f"{url}/forge")
        assert conda.solve(builder.context(needing()), ["ground"]) == {"ground": "1.0"}
    assert pauses == [50]


def test_without_conda_forge_an_installed_python_is_taken(index, builder, monkeypatch):
    here = interpreters.installed(sys.version_info.minor)
    monkeypatch.setattr(interpreters, "installed", lambda minor: here if minor == here.minor else None)
    index.wheel("alpha", "1.0")
    built = builder.build(needing("alpha"), "2020-09-01")
    assert built.prints("import alpha; print(alpha.VERSION)") == "1.0"
    assert f"Python 3.8 could not be fetched from conda-forge, so Python {HERE} was used." in built.notes
    assert f"as of {interpreters.released(here.minor) + interpreters.FIRST_WHEELS}" in built.notes


def test_wsl_has_a_gpu_only_with_nvidia_s_driver(tmp_path):
    assert not frameworks.has_gpu(write_files(tmp_path, {"dev/dxg": "", "usr/lib/wsl/lib/libd3d12.so": ""}))
    assert frameworks.has_gpu(write_files(tmp_path, {"usr/lib/wsl/lib/libcuda.so.1": ""}))


def test_macos_is_not_asked_for_linux_s_packages(builder, tmp_path, monkeypatch):
    monkeypatch.setenv("TOOLROSELLA_CONDA_CHANNEL", str(conda_channel(tmp_path / "forge", "cxx-compiler")))
    monkeypatch.setattr(system, "sys", type("Mac", (), {"platform": "darwin"}))
    assert conda.solve(builder.context(needing()), ["gxx", "libgl"]) == {"cxx-compiler": "1.0"}


def test_on_macos_the_compilers_of_a_prefix_link_to_its_libraries(tmp_path, monkeypatch):
    prefix = write_files(tmp_path / "prefix", {"bin/clang": '#!/bin/sh\necho clang "$@"'})
    (prefix / "bin/clang").chmod(0o755)
    monkeypatch.setattr(native, "sys", type("Mac", (), {"platform": "darwin"}))
    wrappers = native._write_wrappers(tmp_path / "wrappers", f"{prefix}/bin", Hints(), prefix)
    assert subprocess.check_output([wrappers / "gcc", "a.c"], text=True).startswith(
        f"clang a.c -Wl,-rpath,{prefix}/lib"
    )


def test_r_is_as_new_as_the_package_asks(builder, tmp_path, monkeypatch):
    monkeypatch.setenv("TOOLROSELLA_CONDA_CHANNEL", str(conda_channel(tmp_path / "forge", "r-base", version="4.4.3")))
    context = builder.context(needing())
    assert r.from_conda(context, [], [], "", (4, 4, 0)).versions == {"r": "4.4.3"}
    with pytest.raises(StageError, match=r"r-base >=4\.5"):
        r.from_conda(context, [], [], "", (4, 5))
