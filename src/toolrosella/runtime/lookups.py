"""The replies of `find_tools` and `guide`, from the index of one toolkit or of the store."""

import re
from collections import Counter

import msgspec

from toolrosella.guides import Code, GuideSection
from toolrosella.runtime.calls import CallError, Reply
from toolrosella.search import Hit, Matches, SearchTable
from toolrosella.text import clean
from toolrosella.toolkit.model import JsonObject

FOUND_CHARACTERS = 7000  # for the sections that fit a query
READ_CHARACTERS = 15_000  # for those of one guide, in their order
MORE_SHOWN = 5
CONTENTS_CHARACTERS = 6000

_PLACE = re.compile(r"(.+?)(?:#(\d{1,9}))?")


def found_tools(table: SearchTable, query: str, limit: int, toolkit: str | None) -> Reply:
    """`toolkit` is None for all of the store's, and empty in the index of one."""
    matches = table.search(query, limit, toolkit)
    content: JsonObject = {"result": [summary_of(hit) for hit in matches.hits]}
    sections = table.search(query, 2, toolkit, guides=True)
    if sections.fits:
        content["guides"] = [_label(hit.toolkit, _section_in(hit)) for hit in sections.hits]
    return Reply(content | _doubt("tool", matches, toolkit))


def summary_of(hit: Hit) -> JsonObject:
    description = clean(hit.description.partition("\n")[0], 250)
    name = _qualified(hit.toolkit, hit.name)
    return {"name": name, "target": clean(hit.target, 200), "status": hit.status, "description": description}


def found_guides(table: SearchTable, query: str, limit: int, toolkit: str | None) -> Reply:
    """The query is words, or the name of a guide or section to read on from, or nothing for the contents."""
    place = _PLACE.fullmatch(query := query.strip())
    if not query:
        return _contents(table, toolkit)
    if place and toolkit is not None and (sections := table.sections(toolkit, place[1])):
        return _read_on(toolkit, sections, int(place[2] or 0))
    matches = table.search(query, limit + MORE_SHOWN, toolkit, guides=True)
    found = [(hit.toolkit, _section_in(hit)) for hit in matches.hits]
    shown = _first_within([_shown(*each) for each in found[:limit]], FOUND_CHARACTERS)
    more = [_label(*each) for each in found[len(shown) :][:MORE_SHOWN]]
    return Reply({"result": shown} | ({"more": more} if more else {}) | _doubt("guide", matches, toolkit))


def _contents(table: SearchTable, toolkit: str | None) -> Reply:
    if toolkit is None:
        raise CallError("InvalidArguments", "Give a query, or a `toolkit` to list its guides.")
    sections = table.sections(toolkit)
    titles, counts = {each.file: each.title for each in sections}, Counter(each.file for each in sections)
    guides = [{"guide": _qualified(toolkit, file), "title": titles[file], "sections": counts[file]} for file in titles]
    shown = _first_within(guides, CONTENTS_CHARACTERS)
    if len(shown) < len(guides):
        return Reply({"result": shown, "warnings": [f"A query finds {len(guides) - len(shown)} more guides."]})
    return Reply(
        {"result": shown} | ({} if shown else {"warnings": ["Its source has no README, tutorial or example."]})
    )


def _read_on(toolkit: str, sections: list[GuideSection], line: int) -> Reply:
    rest = sections[max((at for at, each in enumerate(sections) if each.line <= line), default=0) :]
    shown = _first_within([_shown(toolkit, each) for each in rest], READ_CHARACTERS)
    following = {"next": _qualified(toolkit, rest[len(shown)].name)} if len(shown) < len(rest) else {}
    return Reply({"result": shown} | following)


def _shown(toolkit: str, section: GuideSection) -> JsonObject:
    parts = [msgspec.to_builtins(part) if isinstance(part, Code) else {"text": part} for part in section.parts]
    tools = [_qualified(toolkit, name) for name in section.tools]
    return _label(toolkit, section) | {"parts": parts} | ({"tools": tools} if tools else {})


def _label(toolkit: str, section: GuideSection) -> JsonObject:
    title = " > ".join(dict.fromkeys(filter(None, (section.title, section.heading))))
    return {"guide": _qualified(toolkit, section.name), "title": title}


def _doubt(what: str, matches: Matches, toolkit: str | None) -> JsonObject:
    if matches.fits:
        return {}
    nothing = f"No {what} {'in the store' if toolkit is None else 'of this toolkit'}"
    if matches.hits:
        said = [f"{nothing} clearly fits this query. These have only some of its words, so check what they do."]
    else:
        said = [f"{nothing} fits this query."]
    if matches.unknown:
        said.append(f"Nothing mentions: {clean(', '.join(matches.unknown[:8]), 200)}.")
    said.append(
        "Try the method's usual name, or search_repositories if offered." if toolkit is None else "Try other words."
    )
    return {"warnings": [" ".join(said)]}


def _first_within(items: list[JsonObject], room: int) -> list[JsonObject]:
    """At least one."""
    for count, item in enumerate(items):
        room -= len(msgspec.json.encode(item).decode())
        if room < 0:
            return items[: max(count, 1)]
    return items


def _section_in(hit: Hit) -> GuideSection:
    return msgspec.json.decode(hit.description, type=GuideSection)


def _qualified(toolkit: str, name: str) -> str:
    return f"{toolkit}:{name}" if toolkit else name
