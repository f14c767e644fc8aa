"""A toolkit's tools and guides as the entries of an index."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from toolrosella import rules
from toolrosella.guests.protocol.words import words_of
from toolrosella.guides import GuideSection
from toolrosella.repository import roles
from toolrosella.search.ranking import EFFECTS
from toolrosella.search.words import terms
from toolrosella.toolkit.model import Tool

BODY_CHARACTERS = 3000
SECTIONS_OF_A_TOOL = 4
LEAD_CHARACTERS = 300
MAIN_TOOLS = 5  # of a toolkit of format 1, which marks none as headline
_END_OF_PROSE = re.compile(r"(?i)\b(?:Parameters|Args|Arguments|Examples?)\b ?[-:]|>>>|:param")
_STATUS_WEIGHT: dict[str, float] = rules.values("search", "statuses")
_GUIDE_WEIGHT: dict[str, float] = rules.values("search", "guides")


class Entry(NamedTuple):
    name: str
    target: str  # of a guide's section, its file
    status: str
    description: str  # of a guide's section, all of it as JSON
    prior: float  # how likely it is to be wanted, whatever the query
    spellings: set[str]
    fields: list[list[str]]  # its terms, in the order of FIELDS
    gist: str  # what it does, for ranking by meaning; empty to leave it out of that
    prominence: float = 0


def tool_entries(tools: Sequence[Tool], guides: Sequence[GuideSection], summary: str) -> Iterator[Entry]:
    """`tools` are best first. The main ones are also found by the `summary` of their toolkit."""
    taught, has_headline = _what_guides_say(guides), any(tool.headline for tool in tools)
    for place, tool in enumerate(tool for tool in tools if tool.status != "failed"):
        first_line, _, rest = tool.description.partition("\n")
        name = terms(tool.name)
        path = [term for term in dict.fromkeys(terms(" ".join([tool.target, *tool.aliases[:3]]))) if term not in name]
        parameters = " ".join(tool.input_schema.get("properties", ()))
        body = f"{parameters} {(tool.documentation or rest)[:BODY_CHARACTERS]}"
        topics = " ".join(dict.fromkeys(taught[tool.name]))
        is_main = tool.headline if has_headline else place < MAIN_TOOLS
        purpose = " ".join([*tool.keywords, summary if is_main else ""])
        texts = (first_line, body, tool.context[:BODY_CHARACTERS], topics[:BODY_CHARACTERS], purpose[:BODY_CHARACTERS])
        spellings = {spelling.casefold() for spelling in (tool.name, tool.target, *tool.aliases)}
        fields = [name, path, *map(terms, texts)]
        told = (tool.name, tool.target, tool.status, tool.description)
        yield Entry(*told, _prior(tool, place), spellings, fields, _gist(tool), _prominence(tool))


def guide_entries(guides: Sequence[GuideSection]) -> Iterator[Entry]:
    for section in guides:
        code = " ".join(dict.fromkeys(" ".join(block.code for block in section.blocks).split()))
        texts = (section.heading, section.file, section.title, section.prose, code, " ".join(section.tools), "")
        whole = msgspec.json.encode(section).decode()
        gist = f"{section.title}: {section.heading}. {section.prose[:LEAD_CHARACTERS]}" if section.tools else ""
        yield Entry(section.name, section.file, "", whole, _guide_prior(section), set(), list(map(terms, texts)), gist)


def _gist(tool: Tool) -> str:
    own = tool.target.rpartition("::")[2].split(".")[-2 if tool.kind == "method" else -1 :]
    name = tool.name if tool.kind in ("script", "command", "chain") else " ".join(own)
    opening = _END_OF_PROSE.split(" ".join(tool.documentation[: 2 * LEAD_CHARACTERS].split()))[0]
    summary = max(tool.description.partition("\n")[0], opening, key=len)
    return f"{' '.join(words_of(name))}: {summary}"


def _prominence(tool: Tool) -> float:
    return min(max(tool.score, -2), 8)


def _prior(tool: Tool, place: int) -> float:
    return (
        _STATUS_WEIGHT[tool.status]
        * (1.0 if tool.does_work or tool.kind == "constructor" else 0.85)
        * (1 + 0.5 / math.sqrt(1 + place / 10))
        * (1 + EFFECTS["prominence"] * _prominence(tool))
    )


def _guide_prior(section: GuideSection) -> float:
    has_run = any(block.outcome.startswith("ran") for block in section.blocks)
    kind = "ran" if has_run else "calls" if section.tools else "code" if section.blocks else "prose"
    return _GUIDE_WEIGHT[kind] * (_GUIDE_WEIGHT["front_page"] if roles.is_front_page(section.file) else 1)


def _what_guides_say(guides: Sequence[GuideSection]) -> dict[str, list[str]]:
    """For each tool: the title and opening of the first guides that call it, and the same of their sections."""
    openings: dict[str, str] = {}
    said: dict[str, list[str]] = defaultdict(list)
    for section in guides:
        openings[section.file] = openings.get(section.file) or section.prose[:LEAD_CHARACTERS]
        texts = [section.title, section.heading, openings[section.file], section.prose[:LEAD_CHARACTERS]]
        for name in section.tools:
            if len(said[name]) < SECTIONS_OF_A_TOOL * len(texts):
                said[name] += texts
    return said
