"""What goes into a call besides its arguments, and what comes out."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from toolrosella.errors import ToolRosellaError
from toolrosella.text import clean
from toolrosella.toolkit.model import JsonObject

MAX_MESSAGE = 6000


@dataclass(frozen=True)
class Question:
    """A request for the user's yes. It is never put to the calling model."""

    risks: tuple[str, ...]
    text: str


# True or False is the user's answer. None means that there is nobody to ask.
Ask = Callable[[Question], Awaitable[bool | None]]


@dataclass
class Caller:
    """The terms of one call."""

    ask: Ask | None = None
    keep: bool = False  # give the result a handle even if it is plain JSON
    witness: bool = False
    activity: Callable[[], str] | None = None  # set by the runtime: says what the call is doing now
    arrived: float = field(default_factory=time.monotonic)
    is_job: bool = False
    if_unread: Callable[[], None] | None = None  # set by the runtime, for a reply that the caller must not miss
    is_part: bool = False  # of a larger map, which is journalled and answered as one call
    is_last: bool = False  # no call follows in this session


@dataclass
class Reply:
    """`content` is what clients get as structured content. The rest is for the verifier and for MCP."""

    content: JsonObject
    images: list[tuple[str, bytes]] = field(default_factory=list)  # media type and data
    witness: JsonObject | None = None
    effects: JsonObject | None = None

    @property
    def failed(self) -> bool:
        return "error" in self.content


class CallError(ToolRosellaError):
    """A call that cannot be made or finished, worded so that the caller can mend it."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind

    def reply(self) -> Reply:
        return Reply({"error": {"type": self.kind, "message": clean(self.cause, MAX_MESSAGE)}})
