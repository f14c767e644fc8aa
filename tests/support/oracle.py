"""A random session with the laboratory fixture over MCP, beside one plain Python process that makes the same calls.

The plain process starts anew only when the client is told `StateLost`, so an untold loss shows as a wrong answer.
"""

import asyncio
import json
import random
import shutil
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
from msgspec.structs import replace
from support.workbench import ANY, WORKER, guests_of, install, tool

from toolrosella.server.shapes import reply_in

LIBRARY = Path(__file__).parent.parent / "fixtures" / "laboratory" / "laboratory.py"
USERS_FILES = ["a.txt", "b.txt", "runs/1.txt", "runs/2.txt", "runs/3.txt"]
RESULTS = ["r1.txt", "r2.txt", "runs/made.txt"]
REFUSALS = {"StateLost", "HandleLost", "WorkerCrashed", "AmbiguousName", "NotAllowed"}
RIGHT, WRONG = "right", "wrong"

_PLAIN_PROCESS = """
import json, sys, laboratory
objects = {}
for line in sys.stdin:
    path, args, handle = json.loads(line)
    try:
        args = {name: objects[value] if str(value).startswith("obj_") else value for name, value in args.items()}
        result = getattr(args.pop("self", laboratory), path.rpartition(".")[2])(**args)
        objects[handle] = result
        answer = {"result": getattr(result, "volume", None) if handle else result}
    except Exception as error:
        answer = {"error": type(error).__name__}
    print(json.dumps(answer), flush=True)
"""


def install_laboratory(store):
    """Half of its tools were watched at work. The rest are reached by their paths, with nothing known of them."""
    watched = [
        tool("weight", {"mass": ANY}),
        tool("file_sum", {"path": ANY}, takes={"path": ["path"]}),
        tool("write_weight", {"mass": ANY, "out": ANY}, effects={"writes": True, "outputs": ["out"]}),
        tool("Tank.dose", {"self": ANY, "amount": ANY, "stirs": ANY}, kind="method", effects={"mutates": True}),
    ]
    tools = [replace(each, target=each.target.replace("workbench.", "laboratory.")) for each in watched]
    worker = replace(WORKER, config=WORKER.config | {"packages": ["laboratory"]}, prefixes=["laboratory."])
    toolkit = install(store, "laboratory", worker=worker, tools=tools)
    shutil.copy(LIBRARY, toolkit.source)
    for name in USERS_FILES + RESULTS:  # the authors have files of all these names, which must never answer
        (toolkit.source / name).parent.mkdir(exist_ok=True)
        (toolkit.source / name).write_text("-1e9\n")


class Oracle:
    def __init__(self, folder):
        self.folder, self._process = folder, None

    def call(self, path, args, handle):
        if self._process is None:
            command, pipe = [sys.executable, "-B", "-c", _PLAIN_PROCESS], subprocess.PIPE
            variables = {"PYTHONPATH": str(LIBRARY.parent)}
            self._process = subprocess.Popen(
                command, cwd=self.folder, env=variables, stdin=pipe, stdout=pipe, text=True
            )
        print(json.dumps([path, args, handle]), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())

    def end(self):
        if self._process:
            self._process.communicate()
        self._process = None


class Trial:
    """`outcomes` counts the replies by kind, and `faults` describes each that is wrong."""

    def __init__(self, client, data, twin, seed, trouble, *, server=None, pause=None):
        """`trouble` is the chance of a cancellation or a crash at each move. `server` is the process whose workers it
        may kill, and `pause` the mean seconds between moves. With one, calls go one by one, as over HTTP they must to
        keep their order."""
        self.seconds, self.handles, self.files = [], [], []  # of each call made alone; all that replies named
        self._server, self._pause = server, pause
        self.outcomes, self.faults, self.troubles = Counter(), [], Counter()
        self._client, self._data, self._oracle = client, data, Oracle(twin)
        self._chance, self._trouble = random.Random(seed), trouble
        self._tanks, self._written, self._kept = [], set(), {}
        for folder in (data, twin):
            (folder / "runs").mkdir(parents=True, exist_ok=True)

    async def run(self, calls):
        try:
            while self.outcomes.total() < calls:
                await self._move()
                if self._pause:
                    await asyncio.sleep(self._chance.expovariate(1 / self._pause))
        finally:
            self._oracle.end()

    async def _move(self):
        chance = self._chance
        if chance.random() < self._trouble:
            trouble = chance.choices([self._cancel, self._crash, self._kill, self._cancel_deaf], [8, 4, 4, 1])[0]
            self.troubles[trouble.__name__.strip("_")] += 1
            await trouble()
        elif chance.random() < 0.15:
            self._edit()
        else:
            await self._together([self._any_call() for _ in range(chance.choice([1, 1, 1, 2, 8]))])

    def _any_call(self):
        chance, number = self._chance, self._chance.randrange(1, 1000) / 8
        readable = chance.choice([*USERS_FILES, *RESULTS, "solution.txt"])
        calls = [
            ("set_gravity", {"gravity": number}),
            ("calibrate", {"path": readable}),
            ("weight", {"mass": number}),
            ("seed", {"number": number}),
            ("draw", {}),
            ("Tank", {"volume": number}),
            ("file_sum", {"path": readable}),
            ("folder_sum", {"folder": "runs"}),
            ("write_weight", {"mass": number, "out": chance.choice([*RESULTS * 3, "b.txt"])}),
            ("solve", {"mass": number}),
        ]
        if self._tanks:
            tank, other = chance.choices(self._tanks[-4:], k=2)
            calls += [
                ("Tank.dose", {"self": tank, "amount": number, "stirs": chance.choice([2, 2, 2.5])}),
                ("Tank.pour", {"self": tank, "other": other}),
                ("Tank.leak", {"self": tank}),
            ]
        return chance.choice(calls)

    async def _send(self, path, args):
        answer = await self._client.call_tool("call_tool", {"tool": f"laboratory.{path}", "args": args}, 60)
        return reply_in(answer)

    async def _together(self, calls):
        if self._pause is not None and len(calls) > 1:
            for call in calls:
                await self._together([call])
            return
        began = time.perf_counter()
        replies = await asyncio.gather(*(self._send(*call) for call in calls))
        self.seconds += [time.perf_counter() - began] if len(calls) == 1 else []
        self.handles += [reply["handle"] for reply in replies if "handle" in reply]
        self.files += [file for reply in replies for file in reply.get("files", ())]
        for call, reply in zip(calls, replies, strict=True):
            self._judge(*call, reply)
        self._check_results(replies)

    def _judge(self, path, args, reply):
        kind = reply.get("error", {}).get("type")
        if kind == "StateLost":
            self._oracle.end()
        if kind in REFUSALS:
            self.outcomes[kind] += 1
            return
        expected = self._oracle.call(path, args, reply.get("handle", ""))
        if path == "Tank" and not kind:
            self._tanks.append(reply["handle"])
            reply = {"result": reply["result"]["value"]["volume"]}
        if "out" in args and not kind:
            self._written.add(args["out"])
            self._kept = {file: text for file, text in self._kept.items() if not file.endswith("/" + args["out"])}
        got = {"error": kind} if kind else {"result": None if path == "Tank.leak" else reply["result"]}
        self.outcomes[RIGHT if got == expected else WRONG] += 1
        if got != expected:
            self.faults.append(f"{path}({args}) gave {reply}, and the plain process {expected}")

    def _check_results(self, replies):
        """A reply's file is changed by no call that does not name it."""
        for file, text in list(self._kept.items())[-8:]:
            if Path(file).read_text() != text:
                self.faults.append(f"{file} has changed")
        for reply in replies:
            for file in reply.get("files", ()):
                self._kept[file] = Path(file).read_text()
                if file.endswith("solution.txt") and float(self._kept[file]) != reply["result"]:
                    self.faults.append(f"{file} does not hold the answer of its reply")

    def _edit(self):
        name, number = self._chance.choice(USERS_FILES), self._chance.randrange(1000)
        # Deleting the user's file leaves an earlier result of that name, which one folder cannot imitate.
        is_deleted = self._chance.random() < 0.25 and name not in self._written
        self._kept.pop(str(self._data / name), None)
        for folder in (self._data, self._oracle.folder):
            (folder / name).unlink(missing_ok=True) if is_deleted else (folder / name).write_text(f"{number}\n")

    async def _cancel(self, deaf=False):
        waiting = asyncio.create_task(self._send("wait", {"seconds": 60, "deaf": deaf}))
        await asyncio.wait([waiting], timeout=self._chance.choice([0.001, 0.02, 0.1]) + 0.3 * deaf)
        waiting.cancel()
        with suppress(asyncio.CancelledError):
            self._judge("wait", {"seconds": 0}, await waiting)

    async def _cancel_deaf(self):
        await self._cancel(deaf=True)

    async def _crash(self):
        await self._together([self._any_call(), ("crash", {}), self._any_call(), self._any_call()])

    async def _kill(self):
        for guest in guests_of(self._server):
            with suppress(psutil.Error):
                guest.kill()
