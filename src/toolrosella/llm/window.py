"""How much text a model holds, and which parts of a conversation it is sent when not all of it fits."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING

from toolrosella.errors import UsageError
from toolrosella.llm.failures import MalformedAnswer
from toolrosella.llm.providers import ollama_window

if TYPE_CHECKING:
    from pydantic_ai.messages import ModelMessage, ModelRequestPart
    from pydantic_ai.models import Model as Client

VARIABLE = "TOOLROSELLA_CONTEXT_TOKENS"
MOST_FOR_A_REPLY = 16_000
MAX_FIGURES = 12
_FIGURE_TOKENS = 1600
_AFTER_SHORTENING = 0.7  # of the room, so that the cached start of the prompt holds for some turns
_LEFT_OUT = "This reply is left out, to fit your context window. The call was made."
_CUT = "Only the start of this reply fits your context window. Read parts of it with inspect."
Figure = tuple[str, bytes]  # media type and data


async def room_of(name: str, client: "Client") -> float:
    """The tokens that a request may have. Where that is unknown, the provider's refusal will tell."""
    given = os.environ.get(VARIABLE, "")
    if given and not (given.isdecimal() and int(given)):
        raise UsageError(f"{given!r} is no size for a model's window.", f"Give {VARIABLE} a whole number above 0.")
    window = int(given) if given else await ollama_window(name) or client.context_window
    return window - min(window // 4, MOST_FOR_A_REPLY) if window else float("inf")


@lru_cache(maxsize=1024)
def tokens_in(text: str) -> int:
    """On the high side, for a tokenizer that takes digits one by one."""
    return len(re.findall(r"[A-Za-z]{1,6}|[!-/:-@\[-`{-~]{1,2}|\S", text))


def too_small(name: str) -> MalformedAnswer:
    larger = "Start Ollama with OLLAMA_CONTEXT_LENGTH=65536." if name.startswith("ollama:") else "Pick a larger model."
    return MalformedAnswer(f"The model {name} cannot hold this much text.", larger)


@dataclass
class Excerpt:
    """What is sent of a history. What was once left out stays out, and the history itself is never changed."""

    question: int = 0  # the message that holds the current one
    figures: dict[str, list[Figure]] = field(default_factory=dict)  # by call
    _kept: dict[tuple[int, str], int] = field(default_factory=dict)  # message and call -> characters of its reply
    _first_step: int = 0  # before this message only the user's words remain
    _first_words: int = 0

    def of(self, history: list["ModelMessage"]) -> list["ModelMessage"]:
        sent: list[ModelMessage] = []
        for number, message in enumerate(history):
            if message.kind == "response":
                sent += [message] if number >= self._first_step else []
            elif parts := [shown for part in message.parts if (shown := self._shown(number, part))]:
                sent.append(replace(message, parts=parts))
        return sent

    def size(self, history: list["ModelMessage"]) -> int:
        parts = (part for message in self.of(history) for part in message.parts)
        contents = (getattr(part, "content", "") or getattr(part, "args", "") for part in parts)
        items = (item for content in contents for item in (content if isinstance(content, list) else [content]))
        return sum(_FIGURE_TOKENS if hasattr(item, "media_type") else 8 + tokens_in(str(item)) for item in items)

    def fit(self, history: list["ModelMessage"], room: float) -> bool:
        """Whether it can be made to fit."""
        while len(self.figures) > 1 and sum(map(len, self.figures.values())) > MAX_FIGURES:
            del self.figures[next(iter(self.figures))]
        if self.size(history) <= room:
            return True
        for steps, goal in ((self._forget(history), room * _AFTER_SHORTENING), (self._cut_latest(history), room)):
            while self.size(history) > goal and next(steps, False):
                continue
        return self.size(history) <= room

    def _forget(self, history: list["ModelMessage"]) -> Iterator[bool]:
        """The oldest first: replies, then whole steps, then earlier questions."""
        latest = max((number for number, message in enumerate(history) if message.kind == "response"), default=0)
        for key, _ in _replies(history[:latest]):
            if self._kept.get(key) != 0:
                self._kept[key] = 0
                self.figures.pop(key[1], None)
                yield True
        last = max(latest, self.question)
        for number in range(self._first_step + 1, last + 1):
            if history[number].kind == "response" or number == last:
                self._first_step = number
                yield True
        for number in range(self._first_words + 1, self.question + 1):
            self._first_words = number
            yield True

    def _cut_latest(self, history: list["ModelMessage"]) -> Iterator[bool]:
        self.figures.clear()
        yield True
        while sizes := {key: size for key, text in _replies(history) if (size := self._kept.get(key, len(text)))}:
            longest = max(sizes, key=lambda key: sizes[key])
            self._kept[longest] = sizes[longest] * 3 // 4
            yield True

    def _shown(self, number: int, part: "ModelRequestPart") -> "ModelRequestPart | None":
        from pydantic_ai.messages import BinaryContent, ToolReturnPart

        if not isinstance(part, ToolReturnPart):
            return part if number >= self._first_words else None
        if number <= self._first_step:
            return None
        images = [BinaryContent(data, media_type=kind) for kind, data in self.figures.get(part.tool_call_id, ())]
        content = str(part.content)
        if (kept := self._kept.get((number, part.tool_call_id))) is not None:
            excerpt = {"truncated": _CUT, "start": content[:kept]} if kept else {"truncated": _LEFT_OUT}
            content = json.dumps(excerpt, ensure_ascii=False)
        return ToolReturnPart(part.tool_name, [content, *images] if images else content, part.tool_call_id)


def _replies(history: list["ModelMessage"]) -> list[tuple[tuple[int, str], str]]:
    """Those that are longer than what would stand in for them."""
    parts = ((number, part) for number, message in enumerate(history) for part in message.parts)
    texts = (
        ((number, part.tool_call_id), str(part.content)) for number, part in parts if part.part_kind == "tool-return"
    )
    return [(key, text) for key, text in texts if len(text) > 2 * len(_LEFT_OUT)]
