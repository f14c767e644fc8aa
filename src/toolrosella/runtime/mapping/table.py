"""Items and their outcomes as the rows of one table."""

from collections.abc import Callable, Iterator

import msgspec

from toolrosella.guests.protocol.values import rewrite
from toolrosella.runtime.output import shorten
from toolrosella.runtime.values import containers
from toolrosella.toolkit.model import Json, JsonObject

MAX_KEYS = 500  # a result with more stays in one column
MAX_ERROR = 600
_BESIDES = ("files", "stdout", "stderr", "warnings")
_TOO_LARGE = (
    "ResultTooLarge: The result, a {}, does not fit in a cell, and ends with its item. "
    "Use `steps`, and let the last read a part of it, or save it with inspect."
)


def outcome_of(reply: JsonObject) -> JsonObject:
    """Of the content of an item's last reply, what its row shows."""
    extras = {key: reply[key] for key in _BESIDES if reply.get(key)}
    if error := reply.get("error"):
        return extras | {"error": shorten(f"{error['type']}: {error['message']}", MAX_ERROR)}
    result = reply.get("digits") or reply.get("result")
    result = reply.get("changed") if result is None else result
    if isinstance(result, list | dict):
        cut = next((outer for outer in containers(result) if _is_object(outer) and "truncated" in outer), None)
        if isinstance(cut, dict) and not reply.get("files"):
            return extras | {"error": _TOO_LARGE.format(cut["type"])}
        result = None if cut else rewrite(result, _content)
    if (names := reply.get("fields")) and isinstance(result, list) and len(names) == len(result):
        result = dict(zip(names, result, strict=True))
    return extras | {"result": result, "error": None}


def _is_object(value: Json) -> bool:
    return isinstance(value, dict) and {"handle", "type", "value"} <= value.keys()


def _content(value: Json) -> Json:
    return rewrite(value["value"], _content) if _is_object(value) else value


class Rows:
    """`done` gives each item's fields and outcome, anew at each call."""

    def __init__(self, names: list[str], done: Callable[[], Iterator[tuple[JsonObject, JsonObject]]]) -> None:
        self._done = done
        self._keys, besides, has_whole = _shape(done())
        taken = {*names}
        self._fields = {name: name for name in names}
        self._of_outcome = {key: key for key in ("result", *besides, "error") if key != "result" or has_whole}
        for name in taken & self._of_outcome.keys():
            self._fields[name] = _free(name, "item", taken)
        self._of_result = {key: _free(key, "result", taken | {*self._of_outcome}) for key in self._keys or ()}
        self.columns = [*self._fields.values(), *self._of_result.values(), *self._of_outcome.values()]

    def __iter__(self) -> Iterator[JsonObject]:
        for fields, outcome in self._done():
            result = outcome.get("result")
            is_spread = isinstance(result, dict) and self._keys is not None
            row = {column: fields[name] for name, column in self._fields.items()}
            row |= {column: result.get(key) if is_spread else None for key, column in self._of_result.items()}  # type: ignore[union-attr]
            yield row | {key: None if key == "result" and is_spread else outcome.get(key) for key in self._of_outcome}

    def within(self, characters: int) -> tuple[list[JsonObject], bool]:
        """The first rows, and whether that is all."""
        rows: list[JsonObject] = []
        for row in self:
            if (characters := characters - len(msgspec.json.encode(row)) - 1) < 0:
                return rows, False
            rows.append(row)
        return rows, True


def _shape(done: Iterator[tuple[JsonObject, JsonObject]]) -> tuple[dict[str, None] | None, list[str], bool]:
    """The keys of the results if they are few, which other columns have a value, and whether `result` is needed."""
    keys: dict[str, None] = {}
    seen: set[str] = set()
    has_whole = False
    for _, outcome in done:
        seen.update(outcome)
        if not isinstance(result := outcome.get("result"), dict):
            has_whole |= result is not None
        elif len(keys) <= MAX_KEYS:
            keys.update(dict.fromkeys(result))
    is_spread = 0 < len(keys) <= MAX_KEYS
    return keys if is_spread else None, [key for key in _BESIDES if key in seen], has_whole or not is_spread


def _free(name: str, prefix: str, taken: set[str]) -> str:
    return _free(f"{prefix}.{name}", prefix, taken) if name in taken else name
