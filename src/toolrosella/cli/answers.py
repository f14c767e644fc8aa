"""The steps and the answer of `ask`, printed for a person."""

import json
import shlex
import sys
from collections.abc import Iterator
from typing import Any

from toolrosella import api
from toolrosella.text import clean

_CALLS_SHOWN = 20


def print_step(stage: str, message: str) -> None:
    print(f"{stage:<10}{clean(message, 400)}", file=sys.stderr, flush=True)


def print_answer(answer: "api.Answer") -> None:
    sections = {
        "The tools that fit best:": [line for tool in answer.tools for line in _tool(tool)],
        "Done:": [] if answer.complete else _done(answer),
        "Not done:": [] if answer.complete else [subtask.task for subtask in answer.plan if not subtask.done],
        "Numbers:": list(_numbers(answer)),
        "Figures:": answer.figures,
        "Files:": [file for file in answer.files if file not in answer.figures],
        "To repeat the calls:": answer.scripts,
        "Notes:": answer.notes,
    }
    parts = ["\n  ".join([title, *lines]) for title, lines in sections.items() if lines]
    if answer.conversation:
        used = f"{answer.usage['requests']} requests, {answer.usage['input_tokens'] + answer.usage['output_tokens']:,}"
        parts.append(f"{used} tokens. Go on with --continue, or --conversation {answer.conversation}.")
    if not (answer.usage or answer.tools):
        parts.append("No tool in the store fits. `toolrosella search QUERY` looks for a repository to convert.")
    text = "\n\n".join(filter(None, [answer.answer, *parts]))
    print(clean(text, len(text)), flush=True)


def _done(answer: "api.Answer") -> list[str]:
    made = [call for call in answer.calls if "result" in call.reply][-_CALLS_SHOWN:]
    results = [
        f"[{call.number}] {api.call_as_text(call.tool, call.args)} -> {_json(call.reply['result'], 200)}"
        for call in made
    ]
    return [subtask.task for subtask in answer.plan if subtask.done] + results


def _numbers(answer: "api.Answer") -> Iterator[str]:
    for call in answer.calls:
        if texts := [each.text for each in answer.numbers if each.origin == "call" and each.call == call.number]:
            yield f"{', '.join(texts)}  from [{call.number}] {api.call_as_text(call.tool, call.args)}"
    if unsure := [each.text for each in answer.numbers if each.origin == "unsure"]:
        yield f"{', '.join(unsure)}  in some reply, but too common to trace"
    for number in answer.numbers:
        if number.flagged:
            chosen = f"; the model passed it to [{number.call}]" if number.call else ""
            yield f"{number.text}  UNSUPPORTED: no call produced it{chosen}"


def _tool(tool: dict[str, Any]) -> Iterator[str]:
    yield f"{tool['name']}  ({tool['target']}, {tool['status']})"
    yield "    " + tool["description"].partition("\n")[0]
    toolkit, _, name = tool["name"].partition(":")
    steps = tool.get("example") or []
    if len(steps) == 1:
        arguments = json.dumps(steps[0].get("args", {}), ensure_ascii=False)
        yield f"    toolrosella call {toolkit} {name} --args {clean(shlex.quote(arguments), 600)}"
    elif steps:
        plain = [step | {"tool": step["tool"].removeprefix(f"{toolkit}:")} for step in steps]
        yield f"    Steps for `toolrosella run {toolkit}`: {_json(plain, 1000)}"
    if result := tool.get("example_result"):
        yield f"    -> {clean(result, 200)}"


def _json(value: object, limit: int) -> str:
    return clean(json.dumps(value, ensure_ascii=False), limit)
