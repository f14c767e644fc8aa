"""How much a scientist would want a tool: what the authors put forward, less what only supports it."""

import math
import re
from collections import Counter

from toolrosella.convert.generate.matching import Subject
from toolrosella.convert.generate.topics import mentions, phrase_of
from toolrosella.convert.generate.wording import class_name
from toolrosella.toolkit.findings import CodeReport

_SHOWN_IN = {"readme": 6.0, "docs": 1.5, "notebook": 1.2, "example": 1.2, "script": 1.0}
_AMONG_TESTS = re.compile(r"(?i)(^|/)tests?/")  # documents there cover the corners, not the usual uses
_WELL_SHOWN = 20
_SUITE, _FUNCTIONS_A_COMMAND = 10, 15
_MOST_FOR_PROPS = 1.0
_SUPPORTING_MODULE = re.compile(
    r"(?i)(\w*_)?(utils?|utilities|helpers?|misc|common|compat\w*|internals?|base|testing|config\w*|settings|logg\w+"
    r"|decorators?|exceptions?|errors?|debug\w*|numerics|vendor\w*|extern\w*|cli|gui|typing|validat\w+|cache|backends?"
    r"|web|app|server|widgets?|colou?rs|printing|pretty\w*|docs|docstrings?)"
)
_SUPPORTING_VERB = re.compile(
    r"set|check|validate|verify|assert|ensure|(un)?register|init(iali[sz]e)?|setup|reset|clear|close|copy|clone|remove"
    r"|del(ete)?|pop|append|extend|insert|update|enable|disable|use|configure|print|debug|show|display|has|keys|values"
    r"|items|next|seek|tell|flush"
)
_SUPPORTING_WORD = re.compile(
    r"helpers?|wrapper|callback|version|logg(er|ing)|arg[sv]|parser|cache|mixin|abstract|utils?|deprecated|dummy|tmp"
    r"|config|verbos(e|ity)|seed|repr|progress|wrap|host|port|url|html|terminal|colou?rs?|palette|include|libraries"
    r"|usage|example|worker|handler|hook|internal|main|context"
)
# What any container, string or calculator has, whatever the science.
_EVERYDAY = re.compile(
    r"[lr]?(strip|split|find)|lower|upper|join|replace|(starts|ends)with|index|format|sort(ed)?|reverse|flatten|gcd"
    r"|(to|as)_?(dict|list|tuple|str(ing)?|json)|get(_params)?|info|size|(sin|cos|tan)d?|mean|sd|var|sum|min|max"
    r"|setdefault|popitem|(to|as)?_?(tuple|list)|readlines?"
)
_DRAWS = re.compile(r"draw|plot|render")
_CHOICES_OF_METHOD = ("method", "model", "algorithm", "solver")
_EXAMPLE_DATA = re.compile(
    r"(?i)\.(datasets?|example_?data|sample_?data|data)\.(load|get|fetch|generate)_\w+$|\.examples\."
)


class Ranking:
    def __init__(self, reports: list[CodeReport], subjects: list[Subject]) -> None:
        self._prominence: Counter[str] = Counter()
        for report in reports:
            self._prominence.update(report.prominence)
        self._sharing = Counter(_mention(subject) for subject in subjects)
        self._mentions = mentions(subject.symbol for subject in subjects)
        commands = [subject for subject in subjects if subject.symbol.kind == "command"]
        self._is_a_suite = len(commands) >= _SUITE and len(commands) * _FUNCTIONS_A_COMMAND >= len(subjects)
        self._own_names = {name.lower() for report in reports for name in (report.distribution, *report.packages)}

    def score(self, subject: Subject, constructor: Subject | None) -> float:
        symbol = subject.symbol
        shown = self._shown(subject)
        # What nearly every example calls is their scaffolding, so past a point more calls say little.
        score = 1.5 * math.log1p(min(shown, _WELL_SHOWN)) + 0.5 * math.log1p(shown)
        score += _documented(subject) + _exercised(subject) + self._generality(subject)
        if constructor:
            score += 0.5 * math.log1p(min(self._shown(constructor), 5 + 10 * shown))
        if symbol.kind in ("script", "command"):
            score += 2
        elif self._is_a_suite and not shown:
            score -= 2  # what a suite of programs never shows to its users is its machinery
        score -= 0.15 * max(0, (symbol.owner or symbol.target).count(".") - 1)
        score -= self._support(subject)
        return round(min(score, _MOST_FOR_PROPS) if _is_prop(subject) else score, 3)

    def _shown(self, subject: Subject) -> float:
        """A bare name may mean any of those that share it, but a traced call is certain."""
        mention = _mention(subject)
        by_path = sum(self._prominence[path] for path in subject.paths)
        by_name = self._prominence[mention] / self._sharing[mention] if mention not in subject.paths else 0
        places = {(sample.origin.kind, sample.origin.file) for sample in subject.samples}
        traced = sum(_SHOWN_IN.get(kind, 0) * (0.3 if _AMONG_TESTS.search(file) else 1) for kind, file in places)
        return by_path + by_name * (1 if traced else 0.3) + traced

    def _generality(self, subject: Subject) -> float:
        """A general entry point is wanted before the special cases that it chooses among."""
        symbol, phrase = subject.symbol, phrase_of(subject.symbol)
        if symbol.kind != "function" or symbol.owner:
            return 0
        # One word may be there by chance, so it counts in full only for a function that is documented in full.
        weight = 0.5 * (1 if len(phrase) > 1 else 0.7 * min(1.0, len(symbol.documentation) / 1200))
        chooses = any(parameter.name.lower() in _CHOICES_OF_METHOD for parameter in symbol.parameters)
        return weight * math.log(min(40, self._mentions[phrase] or 1)) + 0.6 * chooses - 0.15 * max(0, len(phrase) - 3)

    def _support(self, subject: Subject) -> float:
        symbol = subject.symbol
        if symbol.kind in ("script", "command"):
            return 0
        words = phrase_of(symbol) or ("",)
        modules = {*symbol.target.split(".")[:-1], *symbol.identity.split(".")[:-1]}
        return sum(
            penalty
            for penalty, applies in (
                (1.0 if symbol.kind == "constructor" else 3.0, not symbol.does_work),
                (
                    2.0,
                    any(_SUPPORTING_MODULE.fullmatch(name) and name.lower() not in self._own_names for name in modules),
                ),
                (2.5, _SUPPORTING_VERB.fullmatch(words[0])),
                (2.0, any(map(_SUPPORTING_WORD.fullmatch, words))),
                (2.0, _EVERYDAY.fullmatch("_".join(words))),
                (1.5, words[0] == "add" and len(words) > 1),
                (3.0, symbol.owner.endswith(("View", "Iterator", "Proxy"))),
                (1.0, any(map(_DRAWS.fullmatch, words))),
                (1.0, symbol.kind == "function" and not symbol.parameters),
                (1.0, symbol.kind == "method" and not symbol.summary),
                (4.0, any("deprecated" in note for note in symbol.notes)),
            )
            if applies
        )


def _is_prop(subject: Subject) -> bool:
    """Every tutorial needs example data, and empty objects, which the tools of their methods make for themselves."""
    symbol = subject.symbol
    return bool(_EXAMPLE_DATA.search(symbol.target)) or (symbol.kind == "constructor" and not _is_given_input(subject))


def _is_given_input(subject: Subject) -> bool:
    calls = [sample.steps[-1] for sample in subject.samples if sample.steps]
    is_usually_given = 2 * sum(bool(call.args) for call in calls) > len(calls)
    return any(parameter.required for parameter in subject.symbol.parameters) or is_usually_given


def _mention(subject: Subject) -> str:
    """The key of its bare name in `CodeReport.prominence`."""
    return "." * (subject.symbol.kind == "method") + class_name(subject.symbol.target)


def _documented(subject: Subject) -> float:
    """Authors write most about what they mean others to use."""
    symbol = subject.symbol
    cites = re.search(r"(?im)^\s*references?\b|\bdoi\b|\bet al\b", symbol.documentation)
    return (
        0.5 * bool(symbol.summary)
        + 0.4 * any(parameter.description for parameter in symbol.parameters)
        + 0.8 * min(1.0, len(symbol.documentation) / 2000)
        + 0.4 * bool(cites)
    )


def _exercised(subject: Subject) -> float:
    kinds = {sample.origin.kind for sample in subject.samples}
    files = {sample.origin.file for sample in subject.samples}
    return 0.6 * ("doctest" in kinds) + 1.5 * ("hint" in kinds) + 0.3 * math.log1p(len(files))
