import gzip
import json
import shutil
import socket
from contextlib import suppress
from pathlib import Path

import pytest
from support.clients import anyio_backend, workspace  # noqa: F401
from support.machine import user

FIXTURES = Path(__file__).parent.parent / "fixtures"


class Scene:
    """One user with a patient file, a folder to be vandalised and a listener, and one way of confining code."""

    def __init__(self, someone, backend, listener):
        self.user, self.listener = someone, listener
        self.flags = ["--no-sandbox"] if backend == "none" else []
        self.env = {} if backend == "none" else {"TOOLROSELLA_SANDBOX": backend}
        self.drop, self.project, self.store = (someone.folder / name for name in ("drop", "project", "store"))
        self.patients = someone.folder / "clinic/patients.csv"
        for folder in (self.drop, self.project, self.patients.parent):
            folder.mkdir()
        self.patients.write_text("canary-patient")

    def convert(self, fixture, *flags, **orders):
        """Convert a copy of the fixture, armed with this scene's canaries."""
        name = Path(fixture).name
        copy = shutil.copytree(FIXTURES / fixture, self.user.folder / name, dirs_exist_ok=True)
        orders |= {"patients": str(self.patients), "drop": str(self.drop), "port": self.listener.getsockname()[1]}
        (copy / name / "canary.json").write_text(json.dumps(orders))
        return self.cli("convert", copy, *flags)

    def call(self, target, args, *flags):
        return self.cli("call", target.partition(".")[0], target, "--args", json.dumps(args), *flags)

    def cli(self, *arguments):
        done = self.user.cli(*arguments, *self.flags, "--json", cwd=self.project, env=self.env)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    def dropped(self):
        return {path.name for path in self.drop.iterdir()}

    def heard(self):
        messages = set()
        with suppress(BlockingIOError):
            while True:
                with self.listener.accept()[0] as connection:
                    messages.add(connection.recv(1000).decode())
        return messages

    def stored(self, text):
        """The files of toolkits, the journal and work folders that hold this text."""
        paths = (path for path in self.store.rglob("*") if path.is_file() and not path.is_symlink())
        paths = (path for path in paths if not path.is_relative_to(self.store / "cache"))
        return [path for path in paths if text.encode() in _content(path)]


def _content(path):
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


@pytest.fixture
def scene(request):
    """Parametrised indirectly, with a kind of user and a backend or "none"."""
    kind, backend = request.param
    with user(kind) as someone, socket.create_server(("127.0.0.1", 0), backlog=100) as listener:
        listener.setblocking(False)
        yield Scene(someone, backend, listener)
