"""What a run did besides its work."""

import os
import re
from typing import Any, Dict, List

from ...protocol.command_line import texts_in
from .workspace import ProgramRun

Json = Dict[str, Any]


def effects_of(binding: Json, args: Json, run: ProgramRun) -> Json:
    """`shell` and `evaluates` are known only where a launcher reported; numbers and choices are safe in both."""
    free = [
        each["name"]
        for each in binding.get("arguments", ())
        if not each.get("choices") and each.get("type") not in ("integer", "number") and each.get("role") != "sink"
    ]
    texts = {name: texts_in(args.get(name)) for name in free}
    written = {os.path.basename(path) for path in run.files}
    inputs = {each["name"] for each in binding.get("arguments", ()) if each.get("role") in ("input", "placed")}
    return {
        "writes": bool(run.files),
        "processes": True,
        "network": "network" in run.report,
        "shell": _found_in({name: _with_stems(own) for name, own in texts.items()}, run.report.get("shell", [])),
        "evaluates": _found_in(texts, run.report.get("eval", [])),
        "outputs": [name for name in free if name not in inputs and written & set(map(os.path.basename, texts[name]))],
    }


def _found_in(texts: Dict[str, List[str]], places: List[str]) -> List[str]:
    joined = "\n".join(places)
    return [name for name, own in texts.items() if joined and any(_holds(joined, text) for text in own)]


def _holds(place: str, text: str) -> bool:
    return re.search(rf"(?<![A-Za-z0-9]){re.escape(text[:1000])}(?![A-Za-z0-9])", place) is not None


def _with_stems(texts: List[str]) -> List[str]:
    """A file's name counts without its folder and suffix, which programs often change."""
    stems = (os.path.splitext(os.path.basename(text))[0] for text in texts if "." in text)
    return texts + [stem for stem in stems if len(stem) > 3]
