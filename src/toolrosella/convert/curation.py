"""The hints that decide what is served: `only`, `hide` and described parameters; and the hints that match nothing."""

import difflib
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from msgspec.structs import replace

from toolrosella.convert.generate.functions import tool_name_of
from toolrosella.convert.generate.wording import MAX_SUMMARY, one_line
from toolrosella.errors import UsageError
from toolrosella.repository.about import source_files
from toolrosella.runtime.toolbox import MOST_LISTED
from toolrosella.toolkit.hints import WHOLE_TOOLKIT, Hints
from toolrosella.toolkit.model import Manifest, Tool

_EXAMPLE = re.compile(r"\n+Example: .*")


def curated(manifest: Manifest, hints: Hints) -> Manifest:
    """With the tools that are not served set apart. Curating its own result changes nothing."""
    tools = _with_described_parameters(manifest.all_tools, hints)
    withheld = _withheld(tools, hints)
    paths = {path for tool in withheld.values() for path in (tool.target, *tool.aliases)}
    served = [_without_example_of(paths, tool) for tool in tools if tool.name not in withheld]
    if hints.only:
        served = [replace(tool, listed=at < MOST_LISTED and tool.status != "failed") for at, tool in enumerate(served)]
    return replace(manifest, tools=served, withheld=list(withheld.values()), closed=bool(hints.only))


def _withheld(tools: list[Tool], hints: Hints) -> dict[str, Tool]:
    hinted = {*(chain.name for chain in hints.chains), *(tool_name_of(each.name) for each in hints.functions)}
    only = [*hints.only, *(tool_name_of(each.name) for each in hints.functions)] if hints.only else []
    hidden = [tool for tool in tools if any(_is_hidden(tool, pattern) for pattern in hints.hide)]
    paths = {path for tool in hidden for path in (tool.target, *tool.aliases)}
    hidden += [tool for tool in tools if tool.target not in hinted and any(step.tool in paths for step in tool.steps)]
    unnamed = [tool for tool in tools if only and not any(_is_named(tool, pattern) for pattern in only)]
    return {tool.name: replace(tool, listed=False) for tool in (*hidden, *unnamed)}


def _is_named(tool: Tool, pattern: str) -> bool:
    return any(each == pattern or ("*" in pattern and fnmatchcase(each, pattern)) for each in tool.spellings)


def _is_hidden(tool: Tool, pattern: str) -> bool:
    """A class or a module takes its members with it."""
    return _is_named(tool, pattern) or tool.target.startswith(f"{pattern}.")


def _without_example_of(paths: set[str], tool: Tool) -> Tool:
    """Its proof stands, but a caller could not repeat it."""
    if not any(step.tool in paths for step in (tool.example or ())[:-1]):
        return tool
    return replace(tool, example=None, example_result="", description=_EXAMPLE.sub("", tool.description))


def _with_described_parameters(tools: list[Tool], hints: Hints) -> list[Tool]:
    # Later hints win, and a person's win over a model's.
    texts = {each.target: each.text for each in sorted(hints.descriptions, key=lambda each: each.by == "user")}

    def described(tool: Tool) -> Tool:
        properties = dict(tool.input_schema.get("properties", {}))
        for path, name in _parameters(tool):
            if path in texts:
                properties[name] = properties[name] | {"description": one_line(texts[path], MAX_SUMMARY)}
        return replace(tool, input_schema=tool.input_schema | {"properties": properties})

    return list(map(described, tools)) if texts else tools


def _parameters(tool: Tool) -> Iterator[tuple[str, str]]:
    """Each way to name one in a hint, with its name in the schema."""
    for name in tool.input_schema.get("properties", ()):
        yield from ((f"{each}.{own}", name) for each in tool.spellings for own in {name, tool.renamed.get(name, name)})


def refuse_unmatched(hints: Hints, tools: list[Tool], source: Path) -> None:
    if faults := unmatched(hints, tools, source):
        cause = "\n".join(f"The hint {fault}" for fault in faults[:20])
        raise UsageError(cause, "Mend or delete each. Nothing was changed.")


def unmatched(hints: Hints, tools: list[Tool], source: Path) -> list[str]:
    """A sentence for each hint that does nothing."""
    spellings = {each for tool in tools for each in tool.spellings}
    paths = {path for tool in tools for path in (tool.target, *tool.aliases)}
    described = [each.target for each in hints.descriptions if each.target != WHOLE_TOOLKIT]
    describable = {path for tool in tools if tool.kind != "chain" for path in (tool.target, *tool.aliases)}
    describable |= {path for tool in tools if described for path, _ in _parameters(tool)}
    files = list(source_files(source)) if hints.skip else []
    misses: dict[str, tuple[list[str], Iterable[str]]] = {
        "only": ([each for each in hints.only if not any(_is_named(tool, each) for tool in tools)], spellings),
        "hide": ([each for each in hints.hide if not any(_is_hidden(tool, each) for tool in tools)], spellings),
        "promote": ([each for each in hints.promote if each not in spellings], spellings),
        "names": ([each for each in hints.names if each not in paths], paths),
        "descriptions": ([each for each in described if each not in describable], describable),
        "skip": ([each for each in hints.skip if not any(fnmatchcase(file, each) for file in files)], files),
    }
    # What does not load is known by one path only, so its others cannot be told from mistakes.
    unloaded = {tool.target.rpartition(".")[2] for tool in tools if tool.status == "failed" and tool.kind != "chain"}
    return [
        f"`{key}` names {name[:200]!r}, which matches nothing.{_nearest(name, known)}"
        for key, (names, known) in misses.items()
        for name in names
        if unloaded.isdisjoint(name.split(".")[-2:])
    ]


def _nearest(name: str, known: Iterable[str]) -> str:
    found = difflib.get_close_matches(name[:200], sorted(known), n=1, cutoff=0.3)
    return f" The nearest is {found[0]!r}." if found else ""
