"""The Python worker on bare pipes, with no runtime or sandbox in between."""

import json
import os
import secrets
import subprocess
import sys
from pathlib import Path

import toolrosella

BOOT = Path(toolrosella.__file__).parent / "guests" / "python" / "boot.py"
SPECIMENS = Path(__file__).parents[1] / "fixtures" / "specimens"
PREFIXES = ["specimens.", "numpy.", "pandas.", "scipy.", "sympy.", "matplotlib.", "random."]


def kind(name, value, **more):
    return {"$kind": name, "value": value, **more}


class PipedWorker:
    """Serves the `specimens` fixture. `tables` answers the worker's requests for table files."""

    def __init__(self, folder, *, python=sys.executable, replay=False, tables=None):
        self.folder, self.tables = Path(folder), tables
        (requests, to_worker), (from_worker, replies) = os.pipe(), os.pipe()
        self._log = (self.folder / ".printed").open("w+")
        pipes = {"TOOLROSELLA_REQUESTS": str(requests), "TOOLROSELLA_REPLIES": str(replies)}
        self.process = subprocess.Popen(
            [python, str(BOOT), "worker"],
            cwd=folder,
            env=os.environ | pipes | {"LC_ALL": "C.UTF-8"},
            pass_fds=(requests, replies),
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=self._log,
        )
        os.close(requests)
        os.close(replies)
        self._requests, self._replies = os.fdopen(to_worker, "w"), os.fdopen(from_worker)
        config = {"packages": ["specimens"], "import_roots": [str(SPECIMENS)]}
        self.greeting = self.ask(op="start", config=config, toolkit=str(folder), replay=replay, prefixes=PREFIXES)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._requests.close()
        self.process.wait(30)
        self._replies.close()
        self._log.close()

    def printed(self):
        return Path(self._log.name).read_text()

    def ask(self, **message):
        print(json.dumps(message), file=self._requests, flush=True)
        line = self._replies.readline()
        assert line, self.printed()
        answer = json.loads(line)
        return self.ask(**self.tables(answer)) if "need" in answer else answer

    def request(self, op, args, **more):
        names = {key: f"obj_{secrets.token_hex(16)}" for key in ("handle", "self_handle")}
        return self.ask(op=op, args=args, **names, **more)

    def call(self, target, args=None, *, takes=None, **more):
        path = target if target.startswith(tuple(PREFIXES)) else f"specimens.{target}"
        return self.request("call", args or {}, target=path, binding={"takes": takes} if takes else {}, **more)

    def inspect(self, handle, path="", **more):
        return self.request("inspect", {"handle": handle, "path": path, **more})

    def operate(self, op, *operands):
        return self.request("operate", {"op": op, "args": list(operands)})
