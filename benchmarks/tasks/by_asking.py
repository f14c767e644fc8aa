"""Put each scientist's task to `toolrosella ask`, and compare the model's answer with the known one.

    python benchmarks/tasks/by_asking.py --model PROVIDER:NAME [--no-tools] [--tasks FILE] [--json] [WORD ...]

Execution success is an answer of any kind; verified success is the known answer, with the files that the task asks for.
"""

import argparse
import json
import os
import re
import shutil
import sys
import tempfile
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from by_steps import Task, matches, toolkit_for, toolrosella

LEAST_RTOL = 1e-4  # a model may round what it reports
FORM = "End with a line `ANSWER: VALUE`, where VALUE is JSON: {}. Give numbers in full, without units."
_FINAL = re.compile(r"ANSWER\W*?:[\s*`]*(?:json\s)?(.+)", re.DOTALL)


@dataclass
class Verdict:
    id: str
    domain: str
    executed: bool = False
    verified: bool = False
    fault: str = ""
    calls: int = 0
    flagged: list[str] = field(default_factory=list)
    usage: dict[str, int] = field(default_factory=dict)
    seconds: float = 0.0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("words", nargs="*", help="choose tasks by id or source")
    parser.add_argument("--model", required=True)
    parser.add_argument("--no-tools", action="store_true", help="the control: the model alone")
    parser.add_argument("--tasks", type=Path, default=Path(__file__).with_name("tasks.jsonl"))
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    tasks = [json.loads(line) for line in options.tasks.read_text().splitlines() if line.strip()]
    tasks = [task for task in tasks if any(word in task["id"] + task["source"] for word in options.words or [""])]
    if not tasks:
        parser.error("no task has those words")
    # All are converted first, and with no model, so that each task meets the same store.
    os.environ.pop("TOOLROSELLA_MODEL", None)
    for source in dict.fromkeys(
        each for task in tasks if not options.no_tools for each in (task["source"], *task.get("others", ()))
    ):
        toolkit_for(source)
    flags, out = ["--model", options.model, *["--no-tools"] * options.no_tools], sys.stderr if options.json else None
    verdicts = []
    for task in tasks:
        verdicts.append(verdict := attempt(task, options.tasks.resolve().parent, flags))
        mark = "right" if verdict.verified else "WRONG" if verdict.executed else "NONE "
        print(f"{verdict.id:16} {mark} {verdict.calls:3} calls  {verdict.fault}".rstrip(), file=out, flush=True)
    for domain in dict.fromkeys(verdict.domain for verdict in verdicts):
        print(summary(domain, [verdict for verdict in verdicts if verdict.domain == domain]), file=out)
    print(summary("all", verdicts), file=out)
    if options.json:
        print(json.dumps([asdict(verdict) for verdict in verdicts], indent=1))
    return 0


def attempt(task: Task, folder: Path, flags: list[str]) -> Verdict:
    """`ask` may read its working directory, so it runs away from the known answers."""
    verdict, began = Verdict(task["id"], task["domain"]), time.monotonic()
    with tempfile.TemporaryDirectory() as here:
        copy_files(task, folder, Path(here))
        question = f"{task['question']}\n\n{FORM.format(shape_of(task['answer']))}"
        reply = toolrosella("ask", question, *flags, *(f"--file={name}" for name in task["files"]), cwd=Path(here))
    verdict.seconds = round(time.monotonic() - began, 1)
    if not reply or "error" in reply:
        verdict.fault = reply["error"]["message"] if reply else "It crashed."
        return verdict
    verdict.calls, verdict.flagged, verdict.usage = len(reply["calls"]), reply["flagged"], reply["usage"]
    try:
        found = final_value(reply["answer"])
    except ValueError:
        verdict.fault = reply["stopped"] or f"It gave no value: {reply['answer'][-200:]!r}"
        return verdict
    verdict.executed, verdict.fault = True, fault_in(found, reply["files"], task, "--no-tools" not in flags)
    verdict.verified = not verdict.fault
    return verdict


def copy_files(task: Task, folder: Path, into: Path) -> None:
    for file in (each for name in task["files"] for each in folder.glob(f"{name}*")):
        (copy := into / file.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy)


def shape_of(answer: Any) -> str:
    """What kind of value is wanted, with no hint of the value or its length."""
    if isinstance(answer, list):
        return f"a list of {'strings' if isinstance(answer[0], str) else 'numbers'}"
    return "a string" if isinstance(answer, str) else "a number"


def final_value(answer: str) -> Any:
    match = _FINAL.match(answer, max(answer.rfind("ANSWER"), 0))
    value = json.JSONDecoder().raw_decode(match[1] if match else "")[0]
    if value is None:
        raise ValueError("null is no answer")
    return value


def fault_in(found: Any, files: list[str], task: Task, can_write: bool) -> str:
    """The control cannot write files, so it is held to the value alone."""
    if not matches(found, task["answer"], task["rtol"] and max(task["rtol"], LEAST_RTOL)):
        return f"It gave {json.dumps(found)[:200]}, not {json.dumps(task['answer'])}."
    missing = {*task.get("writes", ())} - {os.path.basename(file) for file in files}
    return f"It did not write {', '.join(sorted(missing))}." if missing and can_write else ""


def summary(label: str, verdicts: list[Verdict]) -> str:
    executed, verified = sum(each.executed for each in verdicts), sum(each.verified for each in verdicts)
    tokens = sum(count for each in verdicts for key, count in each.usage.items() if key.endswith("tokens"))
    rates = f"execution success {executed}/{len(verdicts)}, verified success {verified}/{len(verdicts)}"
    return f"{label:12} {rates}, {tokens:,} tokens"


if __name__ == "__main__":
    sys.exit(main())
