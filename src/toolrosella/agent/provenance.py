"""Which call each number of an answer came from. It matches values, and cannot tell whether the call was right."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from toolrosella.agent.answer import Number, ToolCall
from toolrosella.agent.written_numbers import Written, all_in, claims_in, spelled_out
from toolrosella.toolkit.model import Json

_RESULTS = ("result", "digits", "about", "changed", "stdout", "stderr", "warnings", "tables")
_DESCRIPTIVE = ("handle", "type")  # keys of an object's reply that are ours, not the library's
_WORD = re.compile(r"[^\W\d_]+")
_FILLERS = frozenset(["a", "an", "and", "are", "at", "by", "for", "in", "is", "it", "of", "on", "the", "to", "with"])
FEW = 4  # values in a reply, each of which is then a result in its own right

Labelled = tuple[Written, str]  # a value, and the key or line that it stands in


@dataclass
class _Source:
    number: int
    passed: list[Written]
    produced: list[Labelled]
    echoed: list[Written]  # in its reply, but also passed to it or typed into code before


def trace_numbers(answer: str, calls: Sequence[ToolCall], given: Iterable[str]) -> list[Number]:
    """Each distinct number of the answer. `given` is the text that the user brought."""
    known = {(each.kind, each.value) for text in given for each in all_in(text)}
    sources, claims = list(_sources(calls)), dict[str, tuple[Written, str]]()
    for written, sentence in claims_in(answer):
        claims[written.text] = written, f"{claims.get(written.text, (None, ''))[1]} {sentence}"

    def traced(written: Written, context: str) -> Number:
        text = written.text
        if (written.kind, written.value) in known or (written.percent and ("number", written.value / 100) in known):
            return Number(text=text, origin="given")
        if having := [(len(each.produced), -each.number) for each in sources if _gives(each, written, context)]:
            return Number(text=text, origin="call", call=-min(having)[1])  # the fewest other values, then the latest
        replied = (value for each in sources for value in (*each.echoed, *(value for value, _ in each.produced)))
        if written.is_small and any(map(written.stands_for, replied)):
            return Number(text=text, origin="unsure")
        passing = next((each.number for each in sources if any(map(written.stands_for, each.passed))), None)
        return Number(text=text, origin="argument" if passing else "unknown", call=passing)

    return [traced(*claim) for claim in claims.values()]


def _sources(calls: Sequence[ToolCall]) -> Iterator[_Source]:
    """A value that a call merely hands back is still the model's own, also from a variable that earlier code set."""
    typed: set[tuple[str, float]] = set()
    for call in calls:
        passed = [value for value, _ in _values(call.args)]
        own = {(each.kind, each.value) for each in passed}
        if call.tool.endswith("run_code"):
            typed |= {(each.kind, each.value) for each in passed if not each.is_small}
        if "error" not in call.reply:
            own |= typed if call.tool.endswith(("run_code", "map", "inspect")) else set()
            replied = list(_values([call.reply.get(key) for key in _RESULTS]))
            produced = [pair for pair in replied if (pair[0].kind, pair[0].value) not in own]
            echoed = [value for value, _ in replied if (value.kind, value.value) in own and "code" in call.args]
            yield _Source(call.number, passed, produced, echoed)


def _gives(source: _Source, written: Written, context: str) -> bool:
    """A small whole number must stand out in the reply, or have a word of its sentence beside it there."""
    labels = [label for value, label in source.produced if written.stands_for(value)]
    if not labels or not written.is_small or len(source.produced) <= FEW:
        return bool(labels)
    return bool(_stems(context) & _stems(" ".join(labels)))


def _stems(text: str) -> set[str]:
    return {word[:5].rstrip("s") for word in _WORD.findall(text.lower()) if word not in _FILLERS}


def _values(value: Json, label: str = "") -> Iterator[Labelled]:
    if isinstance(value, str):
        yield from ((each, f"{label} {line}") for line in value.split("\n") for each in all_in(line))
    elif isinstance(value, dict):
        for key, item in value.items():
            if not (key in _DESCRIPTIVE and "handle" in value):
                yield from _values([key, item], f"{label} {key}" if key != "value" else label)
    elif isinstance(value, list):
        yield from ((each, label) for each in spelled_out(value))
        for item in value:
            yield from _values(item, label)
    elif isinstance(value, (int, float)) and not isinstance(value, bool) and abs(value) < 1e308:
        yield Written(str(value), float(value), 0), label
