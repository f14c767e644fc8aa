"""Refusing a message that the SDK would choke on or drop without an answer."""

import re

import msgspec
import pydantic_core

from toolrosella.runtime.values import MAX_DEPTH

_ID = rb'"id"\s*:\s*(-?\d{1,18}|"[\w .:/-]{0,200}")'
# Clients write the id among the envelope's first or last members; one elsewhere may belong to the arguments.
_LEADING_ID = re.compile(rb"\A\s*\{[^{\[]*?" + _ID)
_TRAILING_ID = re.compile(_ID + rb"[^{}\[\]]*\}\s*\Z")
EDGE = 1024
PARSE_ERROR, INVALID_REQUEST = -32700, -32600


def json_fault(message: bytes | bytearray) -> str:
    """Why this is not JSON that can be read, or nothing."""
    try:
        pydantic_core.from_json(message)
    except ValueError as error:
        if "recursion limit" in str(error):
            return f"The request is nested too deeply: arguments may have {MAX_DEPTH} levels. Flatten it."
        return f"The request is not valid JSON: {error}."
    return ""


def error_for(message: bytes | bytearray, text: str, code: int = INVALID_REQUEST) -> bytes:
    """A JSON-RPC error, under the id of the message where its two ends show that."""
    found = _LEADING_ID.search(message[:EDGE]) or _TRAILING_ID.search(message[-EDGE:])
    request_id = None if found is None else found[1].strip(b'"').decode() if b'"' in found[1] else int(found[1])
    return msgspec.json.encode({"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": text}})
