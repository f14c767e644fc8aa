"""A package index on disk, with packages made up on the spot, and a builder that builds environments against it."""

import hashlib
import inspect
import io
import os
import secrets
import subprocess
import tarfile
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
from msgspec.structs import replace

from toolrosella.adapters.python.analysis import analyze
from toolrosella.adapters.python.environment import build
from toolrosella.adapters.python.environment.lock import read_lock
from toolrosella.packages import sources
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.hints import Hints


def write_wheel(folder, name, version, files, requires=(), tag="py3-none-any", headers=()):
    import zipfile

    stem = name.replace("-", "_") + "-" + version
    headers = ["Metadata-Version: 2.1", "Name: " + name, "Version: " + version, *headers]
    headers += ["Requires-Dist: " + one for one in requires]
    info = {"METADATA": "\n".join(headers), "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: " + tag}
    files = dict(files, **{stem + ".dist-info/" + key: text + "\n" for key, text in info.items()})
    files[stem + ".dist-info/RECORD"] = "".join(path + ",,\n" for path in [*files, stem + ".dist-info/RECORD"])
    path = str(folder) + "/" + stem + "-" + tag + ".whl"
    with zipfile.ZipFile(path, "w") as archive:
        for inside, text in files.items():
            archive.writestr(inside, text)
    return path


def project_with_backend(name, version="1.0", *, before="", requires=(), tools=()):
    """The files of a project that builds itself with no tool from an index. `before` runs first."""
    module = name.replace("-", "_")
    backend = f"""
def build_wheel(folder, *more):
    import glob
    files = {{path: open(path).read() for path in glob.glob("{module}/*.py")}}
    write_wheel(folder, {name!r}, {version!r}, files, {list(requires)!r})
"""
    return {
        "pyproject.toml": f"[build-system]\nrequires = {list(tools)!r}\nbuild-backend = 'backend'\n"
        f"backend-path = ['.']\n[project]\nname = '{name}'\nversion = '{version}'\n",
        "backend.py": textwrap.dedent(before) + "\n" + inspect.getsource(write_wheel) + backend,
        f"{module}/__init__.py": f"VERSION = {version!r}\n",
    }


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text))
    return folder


@dataclass
class Index:
    folder: Path

    def wheel(self, name, version, *, date="2020-01-01", module="", files=None, **more):
        files = files or {f"{module or name.replace('-', '_')}/__init__.py": f"VERSION = {version!r}\n"}
        self._list(Path(write_wheel(self._page(name), name, version, files, **more)), date)

    def sdist(self, name, version, files, date="2020-01-01"):
        path = self._page(name) / f"{name.replace('-', '_')}-{version}.tar.gz"
        with tarfile.open(path, "w:gz") as archive:
            for inside, text in files.items():
                member = tarfile.TarInfo(f"{name}-{version}/{inside}")
                member.size = len(text.encode())
                archive.addfile(member, io.BytesIO(text.encode()))
        self._list(path, date)

    def _page(self, name):
        (self.folder / name).mkdir(parents=True, exist_ok=True)
        return self.folder / name

    def _list(self, path, date):
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        with (path.parent / "index.html").open("a") as page:
            uploaded = f' data-upload-time="{date}T12:00:00Z"' if date else ""
            page.write(f'<a href="{path.name}#sha256={digest}"{uploaded}>{path.name}</a>\n')


def use_only(index, monkeypatch):
    """Make this the only index, whatever the machine's uv and pip are set to."""
    for name in [name for name in os.environ if name.startswith(("UV_", "PIP_"))]:
        monkeypatch.delenv(name)
    index.folder.mkdir(exist_ok=True)
    monkeypatch.setenv("UV_NO_CONFIG", "1")
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("UV_DEFAULT_INDEX", index.folder.as_uri())
    monkeypatch.setenv("TOOLROSELLA_CONDA_CHANNEL", (index.folder / "no-channel").as_uri())


@dataclass
class Built:
    context: Context
    report: object
    environment: object

    @property
    def versions(self):
        return self.environment.versions

    @property
    def notes(self):
        return " ".join(self.environment.notes)

    @property
    def lock(self):
        return read_lock(self.context.toolkit)

    def prints(self, code):
        toolkit, worker = self.context.toolkit, self.environment.workers["python"]
        variables = {name: toolkit.expand(value) for name, value in worker.env.items()}
        command = [toolkit.expand(worker.command[0]), "-B", "-c", code]
        return subprocess.run(command, env=variables, cwd="/", text=True, stdout=subprocess.PIPE).stdout.strip()


@dataclass
class Builder:
    folder: Path
    cache: Path

    def context(self, source, date="", **terms):
        """`source` is a spec, or the files of a folder."""
        place = self.folder / secrets.token_hex(4)
        spec = source if isinstance(source, str) else str(write_files(place / "repository", source))
        found = sources.identify(spec, place / "scratch", cache=self.cache)
        toolkit = Toolkit(place / "toolkit", place / "home")
        found.place(toolkit.source)
        info = replace(found.info, date=date or found.info.date)
        return Context(
            toolkit, info, place / "scratch", self.cache, time.monotonic() + 280, upstream=found.upstream, **terms
        )

    def build(self, source, date="", **hints):
        return self.build_at(self.context(source, date), Hints(**hints))

    def build_at(self, context, hints):
        report = analyze(context, hints)
        return Built(context, report, build(context, report, hints))


@pytest.fixture
def index(tmp_path, monkeypatch):
    made_up = Index(tmp_path / "index")
    use_only(made_up, monkeypatch)
    return made_up


@pytest.fixture
def builder(tmp_path, index):
    """Builds against the made-up index, with a cache of its own."""
    return Builder(tmp_path, tmp_path / "cache")


@pytest.fixture
def real_builder(tmp_path, store):
    """Builds against the machine's own index."""
    return Builder(tmp_path, store.cache)
