"""What a repository is for, decided before any of its evidence runs. The order of proof and the list follow from it."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TypeVar

from msgspec.structs import replace

from toolrosella import rules
from toolrosella.convert.generate.ranking import scores
from toolrosella.evidence.leads import name_of
from toolrosella.evidence.model import Findings
from toolrosella.guests.protocol.words import words_of
from toolrosella.text import clean
from toolrosella.toolkit.findings import Symbol
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.model import Tool

Ranked = TypeVar("Ranked", Symbol, Tool)

_LIMITS: dict[str, float] = rules.values("ranking", "purpose")
_KIN: dict[str, float] = rules.values("ranking", "kin")
_CONSIDERED = 300
_SAYS_NOTHING = ("get", "calc", "calculate", "compute", "from")


def with_purpose(findings: list[Findings], hints: Hints) -> list[Findings]:
    """Each symbol with its score, the headline and the foremost ones marked, and the best first."""
    symbols = [symbol for found in findings for symbol in found.survey.symbols]
    score = scores([found.report for found in findings], symbols)
    scored = [replace(each, score=score[each.target]) for each in symbols if each.target in score]
    loaded = [each for each in scored if not each.load_error]
    best = varied(loaded, int(_LIMITS["foremost"]), lambda each: each.score)
    least = max((each.score for each in best), default=0) * _LIMITS["headline_share"]
    headline = {each.target for each in best[: int(_LIMITS["headline"])] if each.score >= least > 0}
    promoted = [each for each in loaded if not {*hints.promote, *hints.only}.isdisjoint((each.target, *each.aliases))]
    headline |= {each.target for each in promoted if not set(hints.promote).isdisjoint((each.target, *each.aliases))}
    places = {each.target: place for place, each in enumerate([*promoted, *best])}

    def marked(symbol: Symbol) -> Symbol:
        target = symbol.target
        return replace(symbol, score=score.get(target, 0), headline=target in headline, foremost=target in places)

    def ordered(found: Findings) -> Findings:
        own = sorted(
            map(marked, found.survey.symbols), key=lambda each: (places.get(each.target, len(places)), -each.score)
        )
        return replace(found, survey=replace(found.survey, symbols=own))

    return list(map(ordered, findings))


def unloaded_main(findings: list[Findings]) -> str:
    """A sentence, if the tool that matters most cannot be loaded."""
    best = max((each for found in findings for each in found.survey.symbols), key=lambda each: each.score, default=None)
    if best is None or not best.load_error:
        return ""
    return clean(f"Its main code, {best.file or best.target}, does not load: {best.load_error.rstrip('.')}.", 400)


def varied(
    tools: Sequence[Ranked], most: int, merit: Callable[[Ranked], float], given: Sequence[Ranked] = ()
) -> list[Ranked]:
    """The best, with each pick making its kin less pressing, so that they show the breadth of the library."""
    left = [
        (tool, merit(tool), _kin(tool))
        for tool in sorted(tools, key=lambda each: (-merit(each), each.target))[:_CONSIDERED]
    ]
    crowding = Counter(group for tool in given for group in _kin(tool))

    def worth(at: int) -> float:
        # Bounded, or the best methods of a library's one main class would give way to the helpers of all others.
        _, own, kin = left[at]
        return own - sum(_KIN[group[0]] * min(crowding[group], _KIN["most_counted"]) for group in kin)

    picked: list[Ranked] = []
    while left and len(picked) < most:
        tool, _, kin = left.pop(max(range(len(left)), key=worth))
        picked.append(tool)
        crowding.update(kin)
    return picked


def _kin(tool: Symbol | Tool) -> list[tuple[str, str]]:
    """The groups that it belongs to, each under its key in `[kin]` of rules/ranking.toml."""
    if tool.kind in ("script", "command", "chain"):
        return []
    path = tool.identity or tool.target
    name = name_of(path)
    place = path.removesuffix(name).rstrip(".:")
    words = [word.lower() for word in words_of(name)] or [""]
    groups = [("place", place), ("wider_place", place.rpartition(".")[0]), ("name", name.lower())]
    if len(words) > 1:
        groups.append(("last_word", words[-1]))
        if words[0] not in _SAYS_NOTHING:
            groups.append(("first_word", words[0]))
    return groups if tool.does_work and tool.kind != "constructor" else [*groups, ("idle", "")]
