"""How verified tools are shown: their order, which of them are listed, and their descriptions."""

import json
import re
from collections import Counter

from msgspec.structs import replace

from toolrosella.guests.protocol.values import rewrite
from toolrosella.runtime.replies import STATUS_NOTES
from toolrosella.runtime.toolbox import MOST_LISTED
from toolrosella.text import clean, words_of
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.model import Json, Step, Tool

ENOUGH_LISTED = 8  # beyond this many, only tools that look wanted are listed
MAX_EXAMPLE = 600
MAX_RESULT = 160

_WANTED_MERIT = 1.2
_CONSIDERED = 300
_MOST_KIN_COUNTED = 6
_STANDING = {"confirmed": 0, "reproduced": 0, "ran": 1, "untested": 2, "failed": 3}
_RAN_HANDICAP = 2.5
_SAYS_NOTHING = ("get", "calc", "calculate", "compute", "from")


def present(tools: list[Tool], hints: Hints) -> list[Tool]:
    """Listed tools first. Presenting its own result changes nothing."""
    ranked = sorted(tools, key=lambda tool: (_STANDING[tool.status], -tool.score, tool.name))
    listed = _listed([tool for tool in ranked if tool.status != "failed"], hints)
    names = {tool.name for tool in listed}
    ordered = [*listed, *(tool for tool in ranked if tool.name not in names)]
    by_path = {path: tool for tool in reversed(ordered) for path in (*tool.aliases, tool.target)}
    return [replace(tool, listed=tool.name in names, description=_description(tool, by_path)) for tool in ordered]


def _listed(ranked: list[Tool], hints: Hints) -> list[Tool]:
    hidden = set(hints.hide)
    shown = [tool for tool in ranked if hidden.isdisjoint(_spellings(tool))]
    by_spelling = {spelling: tool for tool in reversed(shown) for spelling in _spellings(tool)} if hints.promote else {}
    promoted = {by_spelling[path].name: by_spelling[path] for path in hints.promote if path in by_spelling}
    others = [tool for tool in shown if tool.name not in promoted]
    proven = [tool for tool in others if tool.status != "untested"]
    return [*promoted.values(), *_varied(proven or others)][:MOST_LISTED]


def _spellings(tool: Tool) -> tuple[str, ...]:
    return (tool.name, tool.target, *tool.aliases)


def _varied(tools: list[Tool]) -> list[Tool]:
    """The best, with each pick making its kin less pressing, so that the list shows the breadth of the library."""
    left = [(tool, _kin(tool)) for tool in sorted(tools, key=_merit, reverse=True)[:_CONSIDERED]]
    picked: list[Tool] = []
    crowding: Counter[tuple[float, str]] = Counter()
    while left and len(picked) < MOST_LISTED:
        best = max(left, key=lambda each: _merit(each[0]) - _crowded(each[1], crowding))
        left.remove(best)
        if len(picked) < ENOUGH_LISTED or _merit(best[0]) >= _WANTED_MERIT:
            picked.append(best[0])
            crowding.update(best[1])
    return picked


def _crowded(kin: list[tuple[float, str]], crowding: Counter[tuple[float, str]]) -> float:
    """Bounded, or the best methods of a library's one main class would give way to the helpers of all others."""
    return sum(group[0] * min(crowding[group], _MOST_KIN_COUNTED) for group in kin)


def _merit(tool: Tool) -> float:
    return tool.score if tool.verified else tool.score - _RAN_HANDICAP


def _kin(tool: Tool) -> list[tuple[float, str]]:
    """The groups that it belongs to, each with what one more of them costs."""
    if tool.kind in ("script", "command", "chain"):
        return []
    place, _, name = (tool.identity or tool.target).rpartition(".")
    words = [word.lower() for word in words_of(name)] or [""]
    groups = [(0.2, f"in {place}"), (0.1, f"under {place.rpartition('.')[0]}"), (0.5, f"named {name.lower()}")]
    if words[0] not in _SAYS_NOTHING:
        groups.append((0.4, f"begins {words[0]}"))
    if len(words) > 1:
        groups.append((0.3, f"ends {words[-1]}"))
    return groups if tool.does_work else [*groups, (0.3, "idle")]


def _description(tool: Tool, by_path: dict[str, Tool]) -> str:
    """What it does is the first paragraph, and the second is ours to write anew."""
    lines = [*tool.notes, STATUS_NOTES.get(tool.status, "")]
    if tool.status == "failed":
        lines.append(f"It cannot be loaded: {clean(tool.reason, 300)}")
    elif tool.example:
        result = " ".join(clean(tool.example_result, MAX_RESULT).split())
        lines.append(
            f"Example: {_example(tool.example, by_path)}" + (f" gives {result}" if result not in ("", "null") else "")
        )
    added = "\n".join(" ".join(line.split()) for line in lines if line)
    return "\n\n".join(filter(None, (tool.description.partition("\n\n")[0], added)))


def _example(steps: list[Step], by_path: dict[str, Tool]) -> str:
    """The calls, by their tools' names. Where they are long, the last matters most; describe_tool has them whole."""
    for most_items in (1000, 8, 3):
        calls = [_call(step, by_path.get(step.tool), most_items, step is not steps[-1]) for step in steps[-5:]]
        text = "; ".join(["…", *calls] if len(steps) > len(calls) else calls)
        if len(text) <= MAX_EXAMPLE:
            return clean(text, MAX_EXAMPLE)
    return clean(f"…; {calls[-1]}" if len(steps) > 1 else calls[-1], MAX_EXAMPLE)


def _call(step: Step, tool: Tool | None, most_items: int, is_named: bool) -> str:
    def shortened(value: Json) -> Json:
        if isinstance(value, dict) and "$step" in value:
            path = value.get("path", "")
            return f"<{value['$step']}{'.' if re.match(r'[^[]', path) else ''}{path}>"
        if isinstance(value, list) and len(value) > most_items:
            return [*(rewrite(item, shortened) for item in value[:most_items]), "…"]
        return value[: 20 * most_items] + "…" if isinstance(value, str) and len(value) > 20 * most_items else value

    names = {own: name for name, own in tool.renamed.items()} if tool else {}
    args = {names.get(own, own): rewrite(value, shortened) for own, value in step.args.items()}
    call = f"{tool.name if tool else step.tool}({json.dumps(args, ensure_ascii=False)})"
    return f"<{step.name}> = {call}" if is_named and step.name else call
