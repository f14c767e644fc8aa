"""Run each scientist's task by its reference steps, through `toolrosella run`, and compare with the known answer.

    python benchmarks/tasks/by_steps.py [--tasks FILE] [--json] [WORD ...]

A library that is not in the store is converted first, with no hints. WORDs choose tasks by id or source.
"""

import argparse
import asyncio
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from toolrosella.runtime import Runtime
from toolrosella.runtime.calls import CallError
from toolrosella.toolkit.store import Store

Task = dict[str, Any]


@dataclass
class Verdict:
    id: str
    source: str
    fault: str = ""  # empty if the answer is right
    main_tool: str = ""
    status: str = ""
    seconds: float = 0.0

    @property
    def verified(self) -> bool:
        return self.status in ("confirmed", "reproduced")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("words", nargs="*")
    parser.add_argument("--tasks", type=Path, default=Path(__file__).with_name("tasks.jsonl"))
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    tasks = [json.loads(line) for line in options.tasks.read_text().splitlines() if line.strip()]
    chosen = [
        task for task in tasks if not options.words or any(w in task["id"] + task["source"] for w in options.words)
    ]
    verdicts = []
    for task in chosen:
        verdicts.append(verdict := attempt(task, options.tasks.resolve().parent))
        line = f"{verdict.id:16} {'WRONG' if verdict.fault else 'right'} {verdict.seconds:5.1f} s  {verdict.status:10}"
        print(
            f"{line} {verdict.main_tool} {verdict.fault}".rstrip(),
            file=sys.stderr if options.json else None,
            flush=True,
        )
    right = [verdict for verdict in verdicts if not verdict.fault]
    summary = f"{len(right)} of {len(verdicts)} right, {sum(each.verified for each in right)} with a verified main tool"
    print(json.dumps([asdict(each) for each in verdicts], indent=1) if options.json else summary)
    return int(len(right) < len(verdicts))


def attempt(task: Task, folder: Path) -> Verdict:
    verdict = Verdict(task["id"], task["source"])
    name = toolkit_for(task["source"])
    if name is None:
        verdict.fault = "The conversion failed."
        return verdict
    with tempfile.NamedTemporaryFile("w", suffix=".json") as steps:
        json.dump(task["steps"], steps)
        steps.flush()
        began = time.monotonic()
        replies = toolrosella("run", name, steps.name, cwd=folder)
        verdict.seconds = time.monotonic() - began
    verdict.fault = fault_in(replies, task)
    verdict.main_tool, verdict.status = asyncio.run(main_tool(name, main_paths(task)))
    return verdict


def toolrosella(*args: str, cwd: Path | None = None) -> Any:
    command = [sys.executable, "-m", "toolrosella", *args, "--json"]
    done = subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE, text=True, check=False)
    return json.loads(done.stdout or "null")


def toolkit_for(source: str) -> str | None:
    package, _, version = source.partition("==")
    for toolkit in toolrosella("list"):
        if toolkit["source"].partition("==")[0] == package and version in ("", toolkit["version"]):
            return str(toolkit["name"])
    conversion = toolrosella("convert", source)
    return conversion["name"] if conversion and not conversion["failure"] else None


def fault_in(replies: Any, task: Task) -> str:
    if not isinstance(replies, list) or not replies:
        return f"The run gave {replies}."
    if "error" in replies[-1]:
        return f"Step {len(replies)} failed: {replies[-1]['error']['type']}: {replies[-1]['error']['message'][:400]}"
    if not matches(replies[-1]["result"], task["answer"], task["rtol"]):
        return f"It gave {json.dumps(replies[-1]['result'])[:400]}, not {json.dumps(task['answer'])}."
    written = {os.path.basename(file) for reply in replies for file in reply.get("files", ()) if os.path.getsize(file)}
    missing = [name for name in task.get("writes", ()) if name not in written]
    return f"It did not write {', '.join(missing)}." if missing else ""


def matches(found: Any, answer: Any, rtol: float) -> bool:
    if isinstance(answer, list):
        is_alike = isinstance(found, list) and len(found) == len(answer)
        return is_alike and all(matches(*pair, rtol) for pair in zip(found, answer, strict=True))
    if type(answer) in (int, float):
        return type(found) in (int, float) and math.isclose(found, answer, rel_tol=rtol)
    return bool(found == answer)


def main_paths(task: Task) -> list[str]:
    """The tools that a search for the task is expected to find, or else all that its steps call."""
    cases = map(json.loads, Path(__file__).with_name("finding.jsonl").read_text().splitlines())
    called = [step["tool"] for step in task["steps"] if step["tool"] not in ("inspect", "operate")]
    return next((case["main"] for case in cases if case["id"] == task["id"]), called)


async def main_tool(name: str, paths: list[str]) -> tuple[str, str]:
    """The last of these that is the library's own and does work, with its status."""
    with Runtime(Store.default().open(name)) as runtime:
        try:
            tools = [await runtime.describe(path) for path in reversed(paths)]
        except CallError:
            return "", ""
        own = [tool for tool in tools if tool.identity] or tools
        chosen = next((tool for tool in own if tool.does_work), own[0] if own else None)
        return (chosen.target, chosen.status) if chosen else ("", "")


if __name__ == "__main__":
    sys.exit(main())
