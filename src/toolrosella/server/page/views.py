"""Toolkits and tools with what the page shows of them: forms, examples and receipts."""

import json
from contextlib import suppress

from toolrosella.errors import ToolRosellaError
from toolrosella.runtime import CallError
from toolrosella.runtime.builtins import BUILT_IN
from toolrosella.runtime.catalog import tools_by_name
from toolrosella.runtime.risk import standing_risks
from toolrosella.runtime.validation import in_words
from toolrosella.text import clean
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.model import JsonObject, Step, Tool
from toolrosella.toolkit.store import Store

MAX_TOOLS = 300  # of one toolkit; a search finds the rest


class Views:
    """Of the toolkit `name`, or of all. Each is read anew, so that a new version shows at once."""

    def __init__(self, store: Store, name: str | None) -> None:
        self._store, self._name = store, name

    def toolkits(self) -> JsonObject:
        found = []
        for name in [self._name] if self._name else self._store.names():
            with suppress(ToolRosellaError):
                manifest = self._store.open(name).manifest
                verified = sum(tool.verified for tool in manifest.tools)
                found.append({"name": name, "summary": clean(manifest.summary, 300), "verified": verified})
        return {"toolkits": found, "gateway": not self._name, "user": self._store.user.rpartition("-")[0]}

    def tools(self, name: str) -> JsonObject:
        manifest = self._open(name).manifest
        usable = [tool for tool in manifest.tools if tool.status != "failed"]
        shown = [
            {"name": tool.name, "status": tool.status, "listed": tool.listed, "description": _first_line(tool)}
            for tool in usable[:MAX_TOOLS]
        ]
        return {"summary": clean(manifest.summary, 600), "tools": shown, "count": len(usable)}

    def tool(self, toolkit_name: str, name: str) -> JsonObject:
        toolkit = self._open(toolkit_name)
        manifest, known = toolkit.manifest, tools_by_name(toolkit.manifest)
        if (tool := known.get(name)) is None or tool not in manifest.tools:
            raise CallError("UnknownTool", f"{manifest.name} has no tool {name[:200]!r}.")
        *earlier, last = tool.example or [Step(tool=tool.name)]
        steps = [_form(known.get(step.tool) or BUILT_IN.get(step.tool), step) for step in earlier]
        return {
            "name": tool.name,
            "target": tool.target,
            "status": tool.status,
            "description": clean(tool.description.partition("\n\n")[0], 2000),
            "documentation": clean(tool.documentation, 9000),
            "notes": [clean(note, 600) for note in (tool.reason, *tool.notes) if note],
            "risks": list(standing_risks(tool).values()),
            "steps": [*steps, _form(tool, Step(tool=tool.name, args=last.args))],
            "has_example": bool(tool.example),
            "example_result": clean(tool.example_result, 600),
            "held": tool.held,
            "tried": tool.tried,
            "receipts": _receipts(toolkit, tool),
            "version": clean(f"{manifest.name} {manifest.source.label}", 200),
            "edition": f"{toolkit.folder.resolve().name} {manifest.source.content_id}",
            "converted": manifest.created[:10],
        }

    def _open(self, name: str) -> Toolkit:
        return self._store.open(self._name or name)


def _first_line(tool: Tool) -> str:
    return clean(tool.description.partition("\n")[0], 250)


def _form(tool: Tool | None, step: Step) -> JsonObject:
    """Values travel as JSON text, since JavaScript would round integers and take 2.0 for 2."""
    schema = tool.input_schema if tool else {}
    names = {own: name for name, own in tool.renamed.items()} if tool else {}
    given = {names.get(name, name): value for name, value in step.args.items()}
    fields = [
        {
            "name": name,
            "required": name in schema.get("required", ()),
            "description": clean(each.get("description", ""), 600),
            "takes": in_words(each),
            "type": each.get("type", ""),
            "choices": [json.dumps(choice, ensure_ascii=False) for choice in each.get("enum", ())],
            "is_output": bool(tool and tool.renamed.get(name, name) in tool.effects.outputs),
            "default": json.dumps(each["default"], ensure_ascii=False) if "default" in each else None,
            "example": json.dumps(given[name], ensure_ascii=False) if name in given else None,
        }
        for name, each in ({name: {} for name in given} | schema.get("properties", {})).items()
    ]
    order = list(schema.get("properties", ()))
    fields.sort(key=lambda field: order.index(field["name"]) if field["name"] in order else len(order))
    return {"tool": step.tool, "as": step.name, "fields": fields}


def _receipts(toolkit: Toolkit, tool: Tool) -> list[JsonObject]:
    receipts = toolkit.receipts() if toolkit.receipts_file.exists() else []
    return [
        {
            "kind": each.origin.kind,
            "file": clean(each.origin.file, 200),
            "line": each.origin.line,
            "checked": each.checked,
        }
        for each in receipts
        if each.target == tool.target
    ]
