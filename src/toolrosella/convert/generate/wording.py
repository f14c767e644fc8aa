"""What a tool says of itself, before anything is known of its status. All of it is bounded and cleaned."""

import re

from toolrosella.evidence.model import Sample
from toolrosella.guests.protocol.words import words_of
from toolrosella.repository.about import without_markup
from toolrosella.text import clean
from toolrosella.toolkit.findings import Symbol

MAX_SUMMARY = 400
MAX_RETURNS = 200
MAX_CONTEXT = 600
MAX_DOCUMENTATION = 6000

_TERSE = 50  # a method's summary that is shorter needs that of its class beside it
_SENTENCE_END = re.compile(r"(?<=[a-z0-9)\]]{2}[.!?])\s+(?=[A-Z])")


def one_line(text: str, limit: int) -> str:
    """Cut, if it must be, at the end of a sentence."""
    line = " ".join(clean(text, 2 * limit).split())
    if len(line) <= limit:
        return line
    ends = [match.start() for match in _SENTENCE_END.finditer(line, 0, limit + 2)]
    return line[: ends[-1]] if ends and ends[-1] > limit // 4 else clean(line, limit)


def sentence(text: str) -> str:
    text = text.rstrip(" :,;")
    return text if not text or text.endswith((".", "!", "?", "…")) else text + "."


def class_name(path: str) -> str:
    return re.split(r"[.:]", path)[-1]


def first_sentence(text: str, limit: int) -> str:
    return sentence(one_line(_SENTENCE_END.split(one_line(text, 2 * limit))[0], limit))


def description(symbol: Symbol, owner: Symbol | None, samples: list[Sample], hinted: str) -> str:
    """`owner` is the class of a method, and `hinted` the text that the hints give it."""
    summary = _capitalised(one_line(hinted or symbol.summary, MAX_SUMMARY)) or _from_name(symbol, owner, samples)
    if owner and owner.summary and not hinted and (len(summary) < _TERSE or not symbol.summary):
        summary = f"{sentence(summary)} {one_line(class_name(owner.target), 60)}: {first_sentence(owner.summary, 160)}"
    if symbol.kind == "constructor" and not hinted and not summary.startswith(("Create", "Construct")):
        summary = f"Create a new {one_line(class_name(symbol.target), 60)}. {summary}"
    returns = one_line(symbol.returns, MAX_RETURNS)
    says_more = symbol.kind != "constructor" and returns.rstrip(".") not in ("", "None")
    return sentence(summary) + (f"\nReturns: {sentence(returns)}" if says_more else "")


def context(samples: list[Sample]) -> str:
    texts = dict.fromkeys(_prose(sample.context) for sample in samples if sample.context)
    return clean(" ".join(texts), MAX_CONTEXT)


def _from_name(symbol: Symbol, cls: Symbol | None, samples: list[Sample]) -> str:
    """With no docstring and no comment: its name in words, and what the prose beside an example says of it."""
    name, owner = class_name(symbol.target), class_name(symbol.owner)
    if symbol.kind in ("script", "command"):
        text = f"Run {symbol.target}"
    elif symbol.kind == "constructor":
        text = f"Create a new {name}"
    else:
        spoken = " ".join(word.lower() if word.istitle() else word for word in words_of(name))
        where = f"a method of {owner}" if owner else f"from {symbol.file or symbol.target}"
        text = _capitalised(spoken) + ("" if cls and cls.summary else f" ({where})")
    stems = {word.lower()[:5] for word in words_of(name) if len(word) > 3 or len(name) <= 3}
    sentences = (_last_sentence(sample.context) for sample in samples)
    is_whole_run = symbol.kind in ("script", "command")
    nearby = next((each for each in sentences if each and (is_whole_run or any(s in each.lower() for s in stems))), "")
    return one_line(f'{text}. Beside its example: "{nearby}"' if nearby else text, MAX_SUMMARY)


def _capitalised(text: str) -> str:
    """Only a plain word is changed: `pH` and `x0` keep their case."""
    return text[0].upper() + text[1:] if re.match(r"[a-z]{2,}( |$)", text) else text


def _prose(text: str) -> str:
    return without_markup(text[-1000:])


def _last_sentence(text: str) -> str:
    last = _SENTENCE_END.split(_prose(text))[-1].rstrip(" :")
    return one_line(last, 200) if len(last.split()) >= 2 and not re.search(r"^\W|[=\\$]|://|:\w+[ :]", last) else ""
