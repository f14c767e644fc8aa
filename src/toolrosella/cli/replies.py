"""Replies, printed for a person."""

import json
import sys
from typing import Any

from toolrosella import api


def print_reply(reply: dict[str, Any]) -> None:
    """The result goes to stdout and all else to stderr, so that a shell can use the one."""
    for stream in ("stdout", "stderr"):
        # A program's error message quotes what it printed, on lines of their own.
        if stream in reply and "\n" + reply[stream].strip() not in reply.get("error", {}).get("message", ""):
            _say(reply[stream], to_stdout=stream == "stdout" and "error" not in reply)
    for table in reply.get("tables", ()):
        _say(f"read: {json.dumps(table, ensure_ascii=False)}")
    for warning in reply.get("warnings", ()):
        _say(f"warning: {warning}")
    if "unverified" in reply:
        _say(f"note: {reply['unverified']}")
    if "result" in reply and (reply["result"] is not None or not reply.keys() & {"stdout", "files"}):
        is_decimal = isinstance(digits := reply.get("digits"), str) and "/" not in digits
        _say(_shown(digits if is_decimal else reply["result"]), to_stdout=True)
        if digits and not is_decimal:
            _say(f"digits: {_shown(digits)}")
    for key in ("about", "fields", "used", "changed", "job", "progress"):
        if key in reply:
            _say(f"{key}: {_shown(reply[key])}", to_stdout=key not in ("about", "fields", "used"))
    if error := reply.get("error"):
        _say(f"error: {error['type']}: {error['message']}")
    for path in reply.get("files", ()):
        _say(f"wrote: {path}")


def print_description(tool: dict[str, Any]) -> None:
    schema = tool["input_schema"]
    lines = [f"{tool['name']}  ({tool['target']}, {tool.get('status', 'built in')})", tool["description"], ""]
    for name, parameter in schema.get("properties", {}).items():
        default = f", default {json.dumps(parameter['default'])}" if "default" in parameter else ""
        required = ", required" if name in schema.get("required", ()) else ""
        lines.append(f"  {name}: {api.in_words(parameter)}{required}{default}")
        lines += [f"      {parameter['description']}"] if parameter.get("description") else []
    lines += ["", "Example:", tool["example_code"]] if "example_code" in tool else []
    _say("\n".join(lines), to_stdout=True)


def print_guides(reply: dict[str, Any]) -> None:
    for section in reply["result"]:
        _say(f"# {section['title']}  ({section['guide']})", to_stdout=True)
        for part in section.get("parts", ()):
            text = part.get("text") or f"```{part.get('language', '')}\n{part.get('code', '')}\n```"
            _say(f"\n{text}\n" + (f"[{part['outcome']}]\n" if "outcome" in part else "") + "\n", to_stdout=True)
    for section in reply.get("more", ()):
        _say(f"more: {section['title']}  ({section['guide']})")
    if "next" in reply:
        _say(f"next: {reply['next']}")
    for warning in reply.get("warnings", ()):
        _say(f"warning: {warning}")


def print_progress(tool: str, message: str) -> None:
    _say(f"{tool}: {message}")


def _shown(result: object) -> str:
    if isinstance(result, str):
        return result
    line = json.dumps(result, ensure_ascii=False)
    if len(line) <= 100 or not isinstance(result, dict):
        return line
    members = (f"{json.dumps(key, ensure_ascii=False)}: {_member(value)}" for key, value in result.items())
    return "{\n  " + ",\n".join(members).replace("\n", "\n  ") + "\n}"


def _member(value: object) -> str:
    return _shown(value) if isinstance(value, dict) else json.dumps(value, ensure_ascii=False)


def _say(text: str, to_stdout: bool = False) -> None:
    """A library's text must not steer the terminal."""
    safe = "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text.replace("\r\n", "\n"))
    print(safe.removesuffix("\n"), file=sys.stdout if to_stdout else sys.stderr, flush=True)
