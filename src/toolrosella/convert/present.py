"""How tools are shown: their order, which of them are listed, and their descriptions."""

import json
import re

from msgspec.structs import replace

from toolrosella import rules
from toolrosella.convert.purpose import varied
from toolrosella.guests.protocol.values import rewrite
from toolrosella.runtime.replies import STATUS_NOTES
from toolrosella.runtime.toolbox import MOST_LISTED
from toolrosella.text import clean
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.model import Json, Step, Tool

MAX_EXAMPLE = 600
MAX_RESULT = 160

_STANDING = {"confirmed": 0, "reproduced": 0, "ran": 1, "untested": 2, "failed": 3}
_HANDICAP: dict[str, float] = rules.values("ranking", "handicap")
_LEAST_LISTED: int = rules.values("ranking", "purpose")["least_listed"]
_WANTED_MERIT: float = rules.values("ranking", "purpose")["listed_merit"]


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
    others = [tool for tool in shown if tool.name not in promoted and not _is_broken_chain(tool)]
    headline = varied([tool for tool in others if tool.headline], MOST_LISTED, lambda tool: tool.score)
    listed = [*promoted.values(), *headline]
    rest = [tool for tool in others if not tool.headline]
    nothing_ran = all(tool.status == "untested" for tool in others)
    rest = [tool for tool in rest if nothing_ran or tool.status != "untested" or _merit(tool) >= _WANTED_MERIT]
    wanted = [tool for tool in rest if _merit(tool) >= _WANTED_MERIT]
    listed += varied(wanted, MOST_LISTED - len(listed), _merit, listed)
    lesser = [tool for tool in rest if _merit(tool) < _WANTED_MERIT]
    return [*listed, *varied(lesser, _LEAST_LISTED - len(listed), _merit, listed)][:MOST_LISTED]


def _spellings(tool: Tool) -> tuple[str, ...]:
    return (tool.name, tool.target, *tool.aliases)


def _is_broken_chain(tool: Tool) -> bool:
    """It is our own making, and its steps are tools by themselves."""
    return tool.kind == "chain" and tool.tried > 0 and not tool.held


def _merit(tool: Tool) -> float:
    return tool.score - _HANDICAP.get(tool.status, 0)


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
