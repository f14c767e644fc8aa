"""Exceptions as error replies."""

import os
import traceback
from typing import Any, Dict, Sequence

from ...protocol import GUESTS
from ..faults import FAILED, Fault, attempt

MAX_MESSAGE = 4000
_ADVICE = {
    "'str' object is not callable": 'Pass a function as {"$kind": "function", "value": "lambda x: ..."}.',
    "EOF when reading a line": "The tool asked for keyboard input, which a call cannot give.",
    "unhashable type: 'list'": 'Pass a tuple as {"$kind": "tuple", "value": [...]}.',
}


def failure(error: BaseException, more: Sequence[str] = ()) -> Dict[str, Any]:
    if isinstance(error, Fault):
        return {"error": {"type": error.kind, "message": str(error)[:MAX_MESSAGE]}}
    text = said(error)
    if isinstance(error, SystemExit):
        text = "The library tried to end the process, with exit({!r}).".format(error.code)
    advice = [advice for sign, advice in _ADVICE.items() if sign in text]
    notes = [str(note) for note in getattr(error, "__notes__", ())]
    message = " ".join(filter(None, [text[:MAX_MESSAGE], *notes, _place(error), *advice, *more]))
    return {"error": {"type": type(error).__name__, "message": message or "It gave no reason."}}


def said(error: BaseException) -> str:
    text = attempt(str, error)
    return "" if text is FAILED else str(text)


def _place(error: BaseException) -> str:
    frames = [(frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    theirs = [(code, line) for code, line in frames if not code.co_filename.startswith((GUESTS, "<frozen", "<code "))]
    if not theirs:
        return ""
    code, line = theirs[-1]
    return "(in {}, {} line {})".format(code.co_name, "/".join(code.co_filename.split(os.sep)[-2:]), line)
