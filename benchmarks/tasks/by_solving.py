"""Let an agent solve the whole analyses through the gateway, or with a shell, and count its turns and what it reads.

    python benchmarks/tasks/by_solving.py start DIR gateway|shell [TASK ...]   lay out the tasks, and show them
    python benchmarks/tasks/by_solving.py turn DIR TASK             a shell script, or [{"tool", "args"}, ...], on stdin
    python benchmarks/tasks/by_solving.py answer DIR TASK           its value as JSON, on stdin
    python benchmarks/tasks/by_solving.py score DIR
    python benchmarks/tasks/by_solving.py rerun DIR [TASK ...]      export each gateway session, and run it elsewhere

Each task has a folder with its files, and for the gateway a server of its own, on the store as it is.
"""

import asyncio
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import mcp
from by_asking import copy_files, fault_in, shape_of
from by_steps import matches

from toolrosella.toolkit.store import Store

HERE = Path(__file__).resolve().parent
LINES = [line for file in ("analyses", "analyses-later") for line in (HERE / f"{file}.jsonl").read_text().splitlines()]
TASKS = {task["id"]: task for task in map(json.loads, LINES)}


def start(folder, way, *names):
    folder.mkdir(parents=True)
    (folder / "way").write_text(way)
    for task in map(TASKS.get, names or TASKS):
        copy_files(task, HERE, folder / task["id"])
        print(
            f"{task['id']}: {task['question']} Files: {', '.join(task['files'])}. Answer: {shape_of(task['answer'])}.\n"
        )
    if way == "gateway":
        print(opening := asyncio.run(introduction(address(folder, task["id"]))))
        note(folder, "", opening=len(opening))


def turn(folder, name):
    given = sys.stdin.read()
    if (folder / "way").read_text() == "shell":
        done = subprocess.run(
            ["bash", "-c", given], cwd=folder / name, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        read = done.stdout.decode(errors="replace")
    else:
        read = asyncio.run(called(address(folder, name), json.loads(given)))
    note(folder, name, given=given, read=read)
    print(read)


def answer(folder, name):
    note(folder, name, answer=json.load(sys.stdin))
    if (process := folder / f"{name}.pid").exists():
        os.kill(int(process.read_text()), signal.SIGTERM)
        process.unlink()


def score(folder):
    notes = [json.loads(line) for line in (folder / "notes.jsonl").read_text().splitlines()]
    right = 0
    for name, task in tasks_in(folder):
        own = [each for each in notes if each["task"] == name]
        read = [each["read"] for each in own if "read" in each]
        found = next((each["answer"] for each in own if "answer" in each), None)
        seen = "".join(read) + " ".join(os.listdir(folder / name))
        fault = fault_in(found, [file for file in task.get("writes", ()) if file in seen], task, can_write=True)
        right += not fault
        print(f"{name:12} {'WRONG' if fault else 'right'} {len(read):3} turns {sum(map(len, read)):7,} read  {fault}")
    read = [each["read"] for each in notes if "read" in each]
    opening = sum(each.get("opening", 0) for each in notes)
    print(f"{right} right, {len(read)} turns, {sum(map(len, read)):,} characters, and {opening:,} of tool descriptions")


def rerun(folder, *names):
    """With new environments, and without ToolRosella on the PATH. Each number of the answer must come again."""
    notes = [json.loads(line) for line in (folder / "notes.jsonl").read_text().splitlines()]
    for name in names or dict(tasks_in(folder)):
        answer = next(each["answer"] for each in notes if each["task"] == name and "answer" in each)
        with tempfile.TemporaryDirectory() as fresh:
            export = ["history", "--session", session_of(folder / name), "--project", f"{fresh}/project"]
            written = subprocess.run([sys.executable, "-m", "toolrosella", *export], capture_output=True, text=True)
            path = os.pathsep.join(each for each in os.get_exec_path() if not Path(each, "toolrosella").exists())
            env = {key: value for key, value in os.environ.items() if "TOOLROSELLA" not in key} | {"PATH": path}
            done = subprocess.run(["sh", "project/run.sh"], cwd=fresh, env=env, capture_output=True, text=True)
        printed = [float(each) for each in re.findall(r"-?\d+\.?\d*(?:e[-+]?\d+)?", done.stdout)]
        lacking = [number for number in answer if not any(matches(each, number, 1e-6) for each in printed)]
        faults = [each.stderr[-400:] + each.stdout[-400:] for each in (written, done) if each.returncode]
        print(f"{name:12} {'DIFFERS' if lacking or faults else 'same'} {lacking or ''} {' '.join(faults)}", flush=True)


def session_of(place):
    journals = sorted((Store.default().root / "journal").glob("*.jsonl"), reverse=True)
    return next(journal.stem for journal in journals if f"{place}/" in journal.read_text())


def tasks_in(folder):
    return [(name, task) for name, task in TASKS.items() if (folder / name).exists()]


def note(folder, name, **what):
    with (folder / "notes.jsonl").open("a") as notes:
        print(json.dumps({"task": name, **what}), file=notes)


def address(folder, name):
    log = folder / f"{name}.log"
    if not log.exists():
        command = [sys.executable, "-m", "toolrosella", "serve", "--http", "0", "--read", "."]
        with log.open("w") as errors:
            streams = {"stdin": subprocess.DEVNULL, "stdout": errors, "stderr": errors}
            server = subprocess.Popen(command, cwd=folder / name, start_new_session=True, **streams)
        (folder / f"{name}.pid").write_text(str(server.pid))
    while "\n" not in log.read_text():
        time.sleep(0.1)
    return log.read_text().partition("\n")[0].split()[-1]


async def introduction(url):
    async with mcp.Client(url) as client:
        tools = (await client.list_tools()).tools
        return "\n".join(
            [client.instructions, *(f"{t.name}: {t.description} {json.dumps(t.input_schema)}" for t in tools)]
        )


async def called(url, calls):
    async with mcp.Client(url) as client:
        return "\n".join([(await client.call_tool(call["tool"], call["args"])).content[0].text for call in calls])


if __name__ == "__main__":
    verb, folder, *rest = sys.argv[1:]
    {"start": start, "turn": turn, "answer": answer, "score": score, "rerun": rerun}[verb](
        Path(folder).resolve(), *rest
    )
