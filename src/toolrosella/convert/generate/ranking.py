"""How much a scientist would want a tool: what the authors put forward, less what only supports it."""

import io
import math
from collections import Counter, defaultdict

from toolrosella import rules
from toolrosella.convert.generate.matching import Subject, Subjects
from toolrosella.convert.generate.topics import is_topic, mentions, phrase_of
from toolrosella.convert.generate.wording import class_name
from toolrosella.evidence.leads import name_of
from toolrosella.repository import roles
from toolrosella.repository.prominence import weight_of
from toolrosella.toolkit.findings import CodeReport, Symbol

_WELL_SHOWN = 20
_CALLED_OBJECTS = 0.1  # the share of a class's uses that is put down to calling its objects
_BY_NAME = 0.7  # the chance that a bare name means a tool at all
_POINTS = rules.group("ranking", "points")
_BUILTIN_METHODS = frozenset(name for kind in (str, list, dict, io.IOBase) for name in dir(kind))


def scores(reports: list[CodeReport], symbols: list[Symbol]) -> dict[str, float]:
    """By target, from reading alone: so neither the speed of the machine nor a failing example changes them."""
    subjects = Subjects(symbols, [])
    ranking = _Ranking(reports, subjects)
    return {subject.symbol.target: ranking.score(subject) for subject in subjects.all}


class _Ranking:
    def __init__(self, reports: list[CodeReport], subjects: Subjects) -> None:
        self._subjects = subjects
        self._prominence: Counter[str] = Counter()
        for report in reports:
            self._prominence.update(report.prominence)
        self._namesakes: dict[str, list[Subject]] = defaultdict(list)
        for subject in subjects.all:
            self._namesakes[_mention(subject)].append(subject)
        self._shown = {subject: self._by_path(subject) + subject.symbol.shown for subject in subjects.all}
        self._share_names([each for each in self._namesakes if not each.startswith(".")])
        self._share_names([each for each in self._namesakes if each.startswith(".")])
        self._mentions = mentions(subject.symbol for subject in subjects.all)
        self._own_names = {name.lower() for report in reports for name in (report.distribution, *report.packages)}
        self._has_library = any(report.packages and not report.is_loose for report in reports)
        self._tested = Counter(name for report in reports for each in report.evidence for name in each.mentions)

    def score(self, subject: Subject) -> float:
        symbol, shown = subject.symbol, self._shown[subject]
        constructor = self._subjects.constructor_of(subject)
        if constructor and symbol.target.endswith(".__call__"):  # nobody writes its name
            shown += self._shown[constructor] * _CALLED_OBJECTS
        # What nearly every example calls is their scaffolding, so past a point more calls say little.
        score = 1.5 * math.log1p(min(shown, _WELL_SHOWN)) + 0.5 * math.log1p(shown)
        score += self._generality(subject) + self._words(subject)
        score += sum(_POINTS[name].value * share for name, share in _qualities(subject).items())
        score += 0.3 * math.log1p(self._tested[name_of(symbol.target)] / len(self._namesakes[_mention(subject)]))
        if self._has_library and _illustrates(symbol):
            score += _POINTS["illustration"].value
        if constructor:
            score += 0.5 * math.log1p(min(self._shown[constructor], 5 + 10 * shown))
        score -= 0.15 * max(0, (symbol.owner or symbol.target).count(".") - 1)
        props = rules.group("ranking", "targets")["example_data"]
        is_prop = props.search(symbol.target) or (symbol.kind == "constructor" and not symbol.parameters)
        return round(float(min(score, props.value) if is_prop else score), 3)

    def _by_path(self, subject: Subject) -> float:
        return sum(self._prominence[path] for path in subject.paths)

    def _share_names(self, names: list[str]) -> None:
        """A bare name may mean any tool that has it, and more likely one that is known or whose class is."""
        for name in filter(self._prominence.__contains__, names):
            namesakes = [each for each in self._namesakes[name] if name not in each.paths]
            odds = [1 + self._shown[self._subjects.constructor_of(each) or each] for each in namesakes]
            for subject, own in zip(namesakes, odds, strict=True):
                self._shown[subject] += _BY_NAME * self._prominence[name] * own / sum(odds)

    def _generality(self, subject: Subject) -> float:
        """What the rest of the documentation speaks of is wanted before its special cases."""
        symbol, phrase = subject.symbol, phrase_of(subject.symbol)
        if not is_topic(symbol):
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


def _mention(subject: Subject) -> str:
    """The key of its bare name in `CodeReport.prominence`."""
    name = class_name(subject.symbol.target)
    return f".{name}" if subject.symbol.kind == "method" else name


def _illustrates(symbol: Symbol) -> bool:
    is_shown_aside = symbol.file.endswith(".ipynb") or not roles.of_file(symbol.file).isdisjoint(("example", "docs"))
    return symbol.kind == "script" and is_shown_aside and symbol.shown < weight_of("readme", "README")


def _qualities(subject: Subject) -> dict[str, float]:
    """How far it has each of the `points` in rules/ranking.toml, from 0 to 1."""
    symbol = subject.symbol
    is_program, is_function = symbol.kind in ("script", "command"), symbol.kind == "function"
    has_choice = any(_POINTS["chooses"].search(parameter.name) for parameter in symbol.parameters)
    fullness = min(1.0, len(symbol.documentation) / 2000)
    is_builtin = symbol.kind == "method" and class_name(symbol.target) in _BUILTIN_METHODS
    return {
        "summary": bool(symbol.summary),
        "described_parameters": any(parameter.description for parameter in symbol.parameters),
        "long_documentation": fullness,
        "citation": bool(_POINTS["citation"].search(symbol.documentation)),
        "doctest": ">>> " in symbol.documentation,
        "program": is_program,
        "chooses": is_function and not symbol.owner and has_choice,
        "constructor" if symbol.kind == "constructor" else "idle": not (symbol.does_work or is_program),
        "builtin_method": is_builtin * (1 - fullness),
        "no_input": is_function and not symbol.parameters,
        "undocumented_method": symbol.kind == "method" and not symbol.summary,
        "deprecated": any("deprecated" in note for note in symbol.notes),
    }
