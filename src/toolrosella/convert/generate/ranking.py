"""How much a scientist would want a tool: what the authors put forward, less what only supports it."""

import io
import math
from collections import Counter

from toolrosella import rules
from toolrosella.convert.generate.matching import Subject
from toolrosella.convert.generate.topics import mentions, phrase_of
from toolrosella.convert.generate.wording import class_name
from toolrosella.repository.prominence import weight_of
from toolrosella.toolkit.findings import CodeReport

_WELL_SHOWN = 20
_POINTS = rules.group("ranking", "points")
_BUILTIN_METHODS = frozenset(name for kind in (str, list, dict, io.IOBase) for name in dir(kind))


class Ranking:
    def __init__(self, reports: list[CodeReport], subjects: list[Subject]) -> None:
        self._prominence: Counter[str] = Counter()
        for report in reports:
            self._prominence.update(report.prominence)
        self._sharing = Counter(_mention(subject) for subject in subjects)
        self._mentions = mentions(subject.symbol for subject in subjects)
        self._own_names = {name.lower() for report in reports for name in (report.distribution, *report.packages)}

    def score(self, subject: Subject, constructor: Subject | None) -> float:
        symbol = subject.symbol
        shown = self._shown(subject)
        # What nearly every example calls is their scaffolding, so past a point more calls say little.
        score = 1.5 * math.log1p(min(shown, _WELL_SHOWN)) + 0.5 * math.log1p(shown)
        score += self._generality(subject) + self._words(subject)
        score += sum(_POINTS[name].value * share for name, share in _qualities(subject).items())
        score += 0.3 * math.log1p(len({sample.origin.file for sample in subject.samples}))
        if constructor:
            score += 0.5 * math.log1p(min(self._shown(constructor), 5 + 10 * shown))
        score -= 0.15 * max(0, (symbol.owner or symbol.target).count(".") - 1)
        props = rules.group("ranking", "targets")["example_data"]
        is_prop = props.search(symbol.target) or (symbol.kind == "constructor" and not _is_given_input(subject))
        return round(float(min(score, props.value) if is_prop else score), 3)

    def _shown(self, subject: Subject) -> float:
        """A bare name may mean any of those that share it, but a traced call is certain."""
        mention = _mention(subject)
        by_path = sum(self._prominence[path] for path in subject.paths)
        by_name = self._prominence[mention] / self._sharing[mention] if mention not in subject.paths else 0
        places = {(sample.origin.kind, sample.origin.file) for sample in subject.samples}
        traced = sum(weight_of(kind, file) for kind, file in places)
        return by_path + by_name * (1 if traced else 0.3) + traced

    def _generality(self, subject: Subject) -> float:
        """What the rest of the documentation speaks of is wanted before its special cases."""
        symbol, phrase = subject.symbol, phrase_of(subject.symbol)
        if symbol.kind != "function" or symbol.owner:
            return 0
        # One word may be there by chance, so it counts in full only for a function that is documented in full.
        weight = 0.5 * (1 if len(phrase) > 1 else 0.7 * min(1.0, len(symbol.documentation) / 1200))
        return weight * math.log(min(40, self._mentions[phrase] or 1)) - 0.15 * max(0, len(phrase) - 3)

    def _words(self, subject: Subject) -> float:
        """What its name and its modules' cost it."""
        symbol = subject.symbol
        if symbol.kind in ("script", "command"):
            return 0
        modules = {*symbol.target.split(".")[:-1], *symbol.identity.split(".")[:-1]}
        supporting, name = rules.group("ranking", "modules")["supporting"], "_".join(phrase_of(symbol))
        found = [rule for rule in rules.group("ranking", "names").values() if rule.search(name)]
        if any(supporting.search(module) for module in modules if module.lower() not in self._own_names):
            found.append(supporting)
        return float(sum(rule.value for rule in found))


def _is_given_input(subject: Subject) -> bool:
    calls = [sample.steps[-1] for sample in subject.samples if sample.steps]
    is_usually_given = 2 * sum(bool(call.args) for call in calls) > len(calls)
    return any(parameter.required for parameter in subject.symbol.parameters) or is_usually_given


def _mention(subject: Subject) -> str:
    """The key of its bare name in `CodeReport.prominence`."""
    name = class_name(subject.symbol.target)
    return f".{name}" if subject.symbol.kind == "method" else name


def _qualities(subject: Subject) -> dict[str, float]:
    """How far it has each of the `points` in rules/ranking.toml, from 0 to 1."""
    symbol, kinds = subject.symbol, {sample.origin.kind for sample in subject.samples}
    is_program, is_function = symbol.kind in ("script", "command"), symbol.kind == "function"
    has_choice = any(_POINTS["chooses"].search(parameter.name) for parameter in symbol.parameters)
    return {
        "summary": bool(symbol.summary),
        "described_parameters": any(parameter.description for parameter in symbol.parameters),
        "long_documentation": min(1.0, len(symbol.documentation) / 2000),
        "citation": bool(_POINTS["citation"].search(symbol.documentation)),
        "doctest": "doctest" in kinds,
        "taught": "hint" in kinds,
        "program": is_program,
        "chooses": is_function and not symbol.owner and has_choice,
        "constructor" if symbol.kind == "constructor" else "idle": not (symbol.does_work or is_program),
        "builtin_method": symbol.kind == "method" and class_name(symbol.target) in _BUILTIN_METHODS,
        "no_input": is_function and not symbol.parameters,
        "undocumented_method": symbol.kind == "method" and not symbol.summary,
        "deprecated": any("deprecated" in note for note in symbol.notes),
    }
