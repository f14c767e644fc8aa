"""What `ask` gives."""

from typing import Literal

from msgspec import Struct, field

from toolrosella.toolkit.model import JsonObject


class Subtask(Struct):
    task: str
    done: bool = False


class ToolCall(Struct, kw_only=True):
    """A call that went to a toolkit."""

    number: int  # counted from 1 through the whole conversation
    tool: str
    args: JsonObject
    reply: JsonObject


class Number(Struct, kw_only=True):
    """A number in the answer, and where it came from."""

    text: str
    # "given": the question or a file's preview has it.
    # "argument": the model passed or typed it, and no call returned it.
    # "unsure": a small whole number that some reply has, perhaps by chance.
    origin: Literal["call", "given", "argument", "unsure", "unknown"]
    call: int | None = None

    @property
    def flagged(self) -> bool:
        return self.origin in ("argument", "unknown")


class Answer(Struct, kw_only=True):
    question: str
    answer: str = ""
    complete: bool = False  # the model came to an answer
    stopped: str = ""  # why it did not
    plan: list[Subtask] = field(default_factory=list)
    calls: list[ToolCall] = field(default_factory=list)  # this question's, after any earlier ones that it quotes
    numbers: list[Number] = field(default_factory=list)
    flagged: list[str] = field(default_factory=list)  # the numbers that no call produced
    files: list[str] = field(default_factory=list)
    figures: list[str] = field(default_factory=list)  # the files that are pictures
    scripts: list[str] = field(default_factory=list)  # files of code that repeat the calls with the library alone
    tools: list[JsonObject] = field(default_factory=list)  # with no model: the best, with their examples
    notes: list[str] = field(default_factory=list)
    usage: dict[str, int] = field(default_factory=dict)
    conversation: str = ""  # the id by which it can be continued
