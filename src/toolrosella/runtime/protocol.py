"""What a guest may say, as in docs/guest-protocol.md. A message of any other shape ends its worker."""

import os
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct, field

from toolrosella.runtime.calls import CallError
from toolrosella.runtime.values import containers, strings
from toolrosella.text import json_bytes
from toolrosella.toolkit.model import Json, JsonObject, TargetKind

MAX_LINE = 64 << 20


class Failure(Struct):
    type: str = "Error"
    message: str = ""


class DescribedParameter(Struct):
    name: str
    kind: str = "normal"
    required: bool = False


class GuestReply(Struct):
    """The answer to any request, or with `need` a request of the guest's own."""

    error: Failure | None = None
    result: Json = msgspec.UNSET
    handle: str | None = None
    self_handle: str | None = field(default=None, name="self")
    files: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    size: Annotated[float, Meta(ge=0)] = 0
    fields: list[str] = field(default_factory=list)
    about: str = ""
    used: list[str] = field(default_factory=list)
    opened: list[str] = field(default_factory=list)
    digits: Json = None
    changed: JsonObject = field(default_factory=dict)
    read_as: JsonObject = field(default_factory=dict)
    effects: JsonObject | None = None
    witness: JsonObject | None = None

    ready: bool = False
    resets: bool = False
    interrupts: bool = False
    copies: bool = False
    value: Json = None

    identity: str = ""
    kind: TargetKind = "function"
    parameters: list[DescribedParameter] = field(default_factory=list)
    documentation: str = ""

    need: Literal["read_table", "write_table", "items"] | None = None
    path: str = ""
    folder: str = ""
    options: JsonObject = field(default_factory=dict)

    batch: int | None = None
    replies: "list[GuestReply]" = field(default_factory=list)
    failure: Failure | None = None  # of a whole batch
    printed: tuple[str, str] = ("", "")
    seconds: float = 0.0


_decoder = msgspec.json.Decoder(GuestReply)


def decode(line: bytes | bytearray) -> GuestReply:
    """Raises ValueError for anything that is not a well-formed answer."""
    try:
        answer = _decoder.decode(line)
        values = [answer.result, answer.digits, answer.value, answer.options, answer.changed, answer.read_as]
        for _ in containers(
            values + [part for each in answer.replies for part in (each.result, each.digits, each.changed)]
        ):
            pass
    except (msgspec.MsgspecError, RecursionError, CallError) as error:
        raise ValueError(str(error)) from None
    return answer


def encode(message: JsonObject) -> bytes:
    try:
        line = json_bytes(message)
        if b"\\ud" in line:
            for text in strings(message):
                os.fsencode(text)  # only the odd bytes of a file's name may be spelled so
        return line + b"\n"
    except (TypeError, ValueError) as error:
        raise CallError("InvalidArguments", f"The arguments are not plain JSON: {error}.") from None
