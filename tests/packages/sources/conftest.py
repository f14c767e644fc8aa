import os
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from toolrosella.packages import web
from toolrosella.packages.sources import identify


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    """Serves `server.root` on loopback, and stands in for both the package index and GitHub.

    `server.script[path]` lists statuses to answer with first, and `server.asked` has each path with its login.
    """
    state = SimpleNamespace(root=tmp_path / "served", asked=[], script={}, held=threading.Event())
    state.root.mkdir()

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            state.asked.append((self.path, self.headers.get("Authorization")))
            if self.path.startswith("/stalled"):
                state.held.wait(60)
            elif statuses := state.script.get(self.path):
                self.send_error(statuses.pop(0))
            else:
                super().do_GET()

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=state.root)) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        state.url = f"http://127.0.0.1:{http.server_port}"
        for name in [
            name for name in os.environ if name.startswith(("UV_", "PIP_", "GIT_")) or "proxy" in name.lower()
        ]:
            monkeypatch.delenv(name)
        settings = {"UV_NO_CONFIG": "1", "PIP_CONFIG_FILE": os.devnull, "UV_DEFAULT_INDEX": f"{state.url}/simple"}
        settings |= {"GIT_CONFIG_GLOBAL": os.devnull, "TOOLROSELLA_GITHUB_URL": state.url}
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(web, "_PAUSES", (0, 0))
        monkeypatch.chdir(tmp_path)
        yield state
        state.held.set()
        http.shutdown()


@pytest.fixture
def fetch(tmp_path):
    """Identify and place a source; returns its `info`, `notes`, `folder` and `files` (name -> text)."""

    def fetch(spec):
        scratch = Path(tempfile.mkdtemp(dir=tmp_path))
        source = identify(str(spec), scratch, cache=tmp_path / "cache")
        notes = source.place(folder := scratch / "placed")
        files = {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}
        return SimpleNamespace(info=source.info, notes=" ".join(notes), folder=folder, files=files)

    return fetch
