"""Names that every client accepts. A tool's name depends on the library's paths alone, so it outlasts a re-ranking."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping

from toolrosella.errors import UsageError
from toolrosella.guests.protocol.words import words_of
from toolrosella.runtime.builtins import BUILT_IN
from toolrosella.toolkit.model import Tool

MAX_NAME = 40
MAX_PARAMETER_NAME = 64
TOOL_NAME = re.compile(rf"[a-z][a-z0-9_]{{0,{MAX_NAME - 1}}}")
PARAMETER_NAME = re.compile(rf"[A-Za-z0-9_.-]{{1,{MAX_PARAMETER_NAME}}}")

# These say too little without the name of their module.
_VAGUE = re.compile(r".{1,2}|main|run|parse|read|write|load|save|convert|get|set|index|open|search|create|to_dict|call")
_SUFFIX = re.compile(r"\.(py|ipynb|r|rmd|sh|pl|jar)$", re.IGNORECASE)


def tool_names(tools: list[Tool], owners: Mapping[str, str], hinted: Mapping[str, str]) -> list[str]:
    """One for each tool. `owners` gives the class of each target that has one."""
    taken = set(BUILT_IN)
    names = _hinted_names(tools, hinted, taken)
    choices = {
        at: list(_choices(tool, owners.get(tool.target, ""))) for at, tool in enumerate(tools) if at not in names
    }
    # Of those that want one name, the nearest to the top of the library gets it; equals all take longer ones.
    standing = {at: (tools[at].status == "failed", len(choices[at])) for at in choices}
    claims = Counter((each[0], standing[at]) for at, each in choices.items())
    for at in sorted(choices, key=lambda at: (standing[at], tools[at].target)):
        options = choices[at]
        is_shared = claims[options[0], standing[at]] > 1 and len(options) > 1
        names[at] = next((name for name in options[is_shared:] if name not in taken), "") or numbered(options[0], taken)
        taken.update((names[at], options[0]) if is_shared else (names[at],))
    return [names[at] for at in range(len(tools))]


def parameter_names(own_names: list[str]) -> dict[str, str]:
    taken = {name for name in own_names if PARAMETER_NAME.fullmatch(name)}
    names = {}
    for own in own_names:
        if PARAMETER_NAME.fullmatch(own):
            names[own] = own
        else:
            wanted = re.sub(r"[^\w.-]+", "_", _ascii(own)).strip("_")[: MAX_PARAMETER_NAME - 4] or "argument"
            names[own] = numbered(wanted, taken) if wanted in taken else wanted
            taken.add(names[own])
    return names


def numbered(name: str, taken: set[str]) -> str:
    number = 2
    while (candidate := f"{name[: MAX_NAME - 1 - len(str(number))].rstrip('_')}_{number}") in taken:
        number += 1
    return candidate


def snake_case(text: str) -> str:
    name = "_".join(words_of(_ascii(text))).lower()
    return name if name[:1].isalpha() else f"tool_{name}".rstrip("_")


def _hinted_names(tools: list[Tool], hinted: Mapping[str, str], taken: set[str]) -> dict[int, str]:
    names = {}
    for at, tool in enumerate(tools) if hinted else ():
        if name := next((hinted[path] for path in (tool.target, *tool.aliases) if path in hinted), ""):
            if not TOOL_NAME.fullmatch(name) or name in taken:
                raise UsageError(
                    f"The hints name {tool.target} {name!r}, which is {'taken' if name in taken else 'not allowed'}.",
                    f"Choose a name of its own, of up to {MAX_NAME} lower-case letters, digits and underscores.",
                )
            names[at] = name
            taken.add(name)
    return names


def _choices(tool: Tool, owner: str) -> Iterator[str]:
    """Ever longer ends of its path."""
    parts = _parts(tool)
    start = len(parts) if tool.kind == "command" and " " in tool.target else 2 if owner else 1
    if start == 1 and _VAGUE.fullmatch(parts[-1]):
        start = 2
    for size in range(min(start, len(parts)), len(parts) + 1):
        yield _fitted(parts[-size:])
        if size == 2 and len("_".join(parts[-2:])) > MAX_NAME:
            yield _fitted(["".join(word[:1] for word in parts[-2].split("_")), parts[-1]])


def _parts(tool: Tool) -> list[str]:
    if tool.kind == "chain":
        return [snake_case(tool.name)]
    if tool.kind in ("script", "command"):
        program, *words = tool.target.split(" ") if tool.kind == "command" else [tool.target]
        parts = _SUFFIX.sub("", program).split("/")
        parts = [parts[-1], *words] if words else parts
        parts[-1] = f"run_{parts[-1]}" if tool.kind == "script" else parts[-1]
    else:
        parts = re.split(r":{2,3}" if "::" in tool.target else r"[.:/]", tool.target)
    return [snake_case(part) for part in parts]


def _fitted(parts: list[str]) -> str:
    """The last part says the most, so the earlier ones give way, a word at a time."""
    distinct = [part for part, following in zip(parts, [*parts[1:], ""], strict=True) if part != following]
    *leading, last = distinct
    words = "_".join(leading).split("_") if leading else []
    while words and len("_".join([*words, last])) > MAX_NAME:
        words.pop()
    name = "_".join([*words, last])
    return name if len(name) <= MAX_NAME else name[: MAX_NAME + 1].rpartition("_")[0] or name[:MAX_NAME]


def _ascii(text: str) -> str:
    """Accents are dropped, and Greek letters spelled out."""
    if text.isascii():
        return text
    return "".join(each if each.isascii() else _spelled(each) for each in unicodedata.normalize("NFKD", text))


def _spelled(character: str) -> str:
    greek = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (?:FINAL )?(\w+)", unicodedata.name(character, ""))
    if not greek:
        return "ss" if character == "ß" else ""
    name = greek[2].lower().replace("lamda", "lambda")
    return name.title() if greek[1] == "CAPITAL" else name
