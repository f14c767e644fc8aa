"""The check stage: what cannot be called, or would be refused by a client, goes no further."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from toolrosella.convert.generate.names import PARAMETER_NAME, TOOL_NAME
from toolrosella.evidence.model import Candidate, Sample
from toolrosella.runtime.builtins import BUILT_IN
from toolrosella.text import clean
from toolrosella.toolkit.model import JsonObject, Step, Tool

_REFUSED_KEYWORDS = ("$ref", "$defs", "$schema", "definitions", "prefixItems")


def check(candidates: list[Candidate]) -> list[Candidate]:
    """The same tools in the same order, each with only the samples that can be replayed, or the reason for none."""
    tools = [candidate.tool for candidate in candidates]
    by_path = {alias: tool for tool in tools for alias in tool.aliases} | {tool.target: tool for tool in tools}
    taken = set(BUILT_IN)
    checked = []
    for candidate in candidates:
        tool = replace(candidate.tool, input_schema=_for_clients(candidate.tool.input_schema))
        if fault := tool.reason if tool.status == "failed" else next(_faults(tool, by_path, taken), ""):
            checked.append(Candidate(tool=replace(tool, status="failed", reason=clean(fault, 500))))
        else:
            checked.append(_with_fitting_samples(replace(candidate, tool=tool), by_path))
        taken.add(tool.name)
    return checked


def _faults(tool: Tool, by_path: Mapping[str, Tool], taken: set[str]) -> Iterator[str]:
    if not TOOL_NAME.fullmatch(tool.name) or tool.name in taken:
        yield f"Clients would refuse its name, {tool.name!r}."
    for name in tool.input_schema["properties"]:
        if not PARAMETER_NAME.fullmatch(name):
            yield f"Clients would refuse the name of its parameter {name!r}."
    if tool.kind == "chain" and not tool.steps:
        yield "The chain has no steps."
    for step in tool.steps:
        if misfit := _misfit(step, by_path.get(step.tool)):
            yield f"One of its steps cannot run: {misfit}."


def _with_fitting_samples(candidate: Candidate, by_path: Mapping[str, Tool]) -> Candidate:
    tool = candidate.tool
    judged = [(sample, _why_not(sample, tool, by_path)) for sample in candidate.samples]
    fitting = [sample for sample, why in judged if not why]
    if fitting or not judged:
        return replace(candidate, samples=fitting)
    sample, why = judged[0]
    place = f"{sample.origin.file}:{sample.origin.line}" if sample.origin.line else sample.origin.file
    return Candidate(tool=replace(tool, reason=clean(f"Its example at {place} cannot be replayed: {why}.", 500)))


def _why_not(sample: Sample, tool: Tool, by_path: Mapping[str, Tool]) -> str:
    if not sample.steps:
        return sample.reason.rstrip(".") or "its arguments could not be recorded"
    *earlier, last = sample.steps
    return next(filter(None, (_misfit(step, by_path.get(step.tool)) for step in earlier)), "") or _misfit(last, tool)


def _misfit(step: Step, tool: Tool | None) -> str:
    """A path that is no tool of ours may still be callable, which only the replay can tell."""
    if tool is None:
        return ""
    if tool.status == "failed":
        return f"{tool.target} cannot be loaded"
    schema = tool.input_schema
    schema_names = {own: name for name, own in tool.renamed.items()}
    given = [schema_names.get(name, name) for name in step.args]
    if schema.get("additionalProperties") is False and (extra := [n for n in given if n not in schema["properties"]]):
        return f"{tool.target} has no parameter {extra[0]}"
    missing = [name for name in schema.get("required", ()) if name not in given]
    return f"{tool.target} gets no value for {missing[0]}" if missing else ""


def _for_clients(schema: JsonObject) -> JsonObject:
    """Adapters hand over parts of schemas, so all are brought into the subset that every client reads."""
    mended = {key: value for key, value in schema.items() if key not in _REFUSED_KEYWORDS}
    if isinstance(types := mended.get("type"), list):
        items = {"items": mended.pop("items", {})}
        del mended["type"]
        mended["anyOf"] = [{"type": name} | (items if name == "array" else {}) for name in types]
    elif types == "array":
        mended["items"] = _for_clients(mended["items"]) if isinstance(mended.get("items"), dict) else {}
    if "anyOf" in mended:
        mended["anyOf"] = [_for_clients(option) for option in mended["anyOf"]]
    if "properties" in mended:
        mended["properties"] = {name: _for_clients(each) for name, each in mended["properties"].items()}
    return mended
