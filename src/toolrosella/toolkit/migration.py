"""Bringing what an earlier release stored up to today's format, as it is read. The files stay as they are."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from toolrosella.toolkit.model import AUTHORS, FORMAT, Json, Manifest, Step, Tool

_FORMS_OF_FILES = ("path", "file", "list:path", "list:file")
# Commands name the guests by their places in our package.
_MOVED_SINCE_FORMAT_1 = [
    (rb'(\{package\}/guest/boot\.py",\s*")command\.', rb"\1programs."),
    (rb"\{package\}/guest/", rb"{package}/guests/python/"),
    (rb"\{package\}/languages/r/guest/", rb"{package}/guests/r/"),
    (rb'"\{package\}/languages/r/guest"', rb'"{package}/guests/r"'),
]


def with_todays_guests(stored: bytes) -> bytes:
    """JSON of format 1 that holds commands, such as a manifest."""
    for old, new in _MOVED_SINCE_FORMAT_1:
        stored = re.sub(old, new, stored)
    return stored


def with_authors_spelled(manifest: Manifest, folders: Sequence[Path]) -> Manifest:
    """Examples as a user must write them. Format 1 names the authors' files plainly, as receipts still do.

    `folders` hold those files.
    """
    by_path = {path: tool for tool in reversed(manifest.tools) for path in (*tool.aliases, tool.target)}
    tools = [_Speller(folders, by_path).tool(each) if each.example or each.steps else each for each in manifest.tools]
    return replace(manifest, format=FORMAT, tools=tools)


class _Speller:
    def __init__(self, folders: Sequence[Path], by_path: dict[str, Tool]) -> None:
        self._folders, self._by_path = folders, by_path
        self._spelled: dict[str, str] = {}
        self._place = ""  # the folder of the repository in which the step's program runs

    def tool(self, tool: Tool) -> Tool:
        example, steps = tool.example and self._steps(tool.example), self._steps(tool.steps)
        prose, blank, ours = tool.description.partition("\n\n")
        for pair in self._spelled.items():
            plain, spelled = (json.dumps(text, ensure_ascii=False) for text in pair)
            call, gives, result = ours.partition(") gives ")
            ours = call.replace(plain, spelled) + gives + result
        return replace(tool, example=example, steps=steps, description=prose + blank + ours)

    def _steps(self, steps: list[Step]) -> list[Step]:
        written: set[str] = set()
        return [self._step(step, written) for step in steps]

    def _step(self, step: Step, written: set[str]) -> Step:
        tool, args = self._by_path.get(step.tool), {}
        self._place = _folder_of(tool) if tool else ""
        for name, value in step.args.items():
            if isinstance(value, str) and name in (tool.effects.outputs if tool else ("save",)):
                written.add(value)
            # A tool that edits its input in place is still given a copy of the example's.
            is_plain = isinstance(value, str) and value in written and not value.startswith("examples/")
            args[name] = value if is_plain else self._value(value, bool(tool and _takes_files(tool, name)))
        return replace(step, args=args)

    def _value(self, value: Json, takes_files: bool) -> Json:
        if isinstance(value, list) and not (value and isinstance(value[0], (int, float))):
            return [self._value(item, takes_files) for item in value]
        if isinstance(value, dict) and "$kind" in value:
            return value | {"value": self._value(value.get("value"), takes_files)}
        if isinstance(value, dict) and "$step" not in value:
            return {key: self._value(item, False) for key, item in value.items()}
        if isinstance(value, str) and (takes_files or re.search(r"\w/|\.\w", value)):
            beside = os.path.normpath(os.path.join(self._place, value)) if self._place else value
            if name := next(filter(self._is_theirs, dict.fromkeys((beside, value))), ""):
                self._spelled[value] = AUTHORS + name + ("/" if value.endswith("/") and name != value else "")
                return self._spelled[value]
        return value

    def _is_theirs(self, text: str) -> bool:
        """A file or a folder, a pattern in a folder, or the prefix of an index."""
        if not 0 < len(text) < 1024 or "\0" in text or os.path.normpath(text).startswith(("/", "..")) or text == ".":
            return False
        parent, leaf = os.path.split(text)
        for folder in self._folders:
            if os.path.exists(f"{folder}/{text}"):
                return True
            may_have_parts = ("*" in leaf or parent) and leaf and os.path.isdir(f"{folder}/{parent}")
            if may_have_parts and any(
                (folder / parent).glob(re.sub(r"\*+", "*", leaf if "*" in leaf else leaf + ".*"))
            ):
                return True
        return False


def _folder_of(tool: Tool) -> str:
    return os.path.dirname(tool.target) if tool.kind == "script" else tool.binding.get("folder") or ""


def _takes_files(tool: Tool, name: str) -> bool:
    roles = {each["name"]: each.get("role") for each in tool.binding.get("arguments", ())}
    forms = tool.binding.get("takes", {}).get(name, ())
    return roles.get(name) in ("input", "placed", "source") or any(form.startswith(_FORMS_OF_FILES) for form in forms)
