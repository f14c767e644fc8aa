"""Changing one member of a JSON or JSON5 text by splicing, so that comments, order and spelling all stay."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from toolrosella.toolkit.model import Json

_SPACE = re.compile(r"(?:\s+|//[^\n]*|/\*.*?\*/)*", re.DOTALL)
_ATOM = re.compile(r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[\w$.+-]+""", re.DOTALL)
_LITERAL = re.compile(r"""["'].*|true|false|null|[+-]?(?:Infinity|NaN|\.?\d[\w.+-]*)""", re.DOTALL)
_CLOSERS = {"{": "}", "[": "]"}


@dataclass
class _Member:
    key: str
    start: int
    value: "_Node"
    comma: int | None = None


@dataclass
class _Node:
    start: int
    end: int = 0
    members: list[_Member] = field(default_factory=list)


def get(text: str, path: Sequence[str]) -> Json:
    """The value at `path`, or None. Like the others here, it raises ValueError for a text that it cannot edit."""
    *_, (parent, rest) = _walk(text, path)
    return None if rest else _value(text, parent)


def put(text: str, path: Sequence[str], value: Json) -> str:
    *_, (node, rest) = _walk(text, path)
    for key in reversed(rest[1:]):
        value = {key: value}
    unit = match[1] if (match := re.search(r"""\n([ \t]+)["'\w]""", text)) else "  "
    outer = _indent_at(text, node.start)
    if not rest:
        return text[: node.start] + _dumped(value, unit, outer) + text[node.end :]
    last = node.members[-1] if node.members else None
    inner = _indent_at(text, last.start) if last and "\n" in text[node.start : last.start] else outer + unit
    added = f"\n{inner}{json.dumps(rest[0])}: {_dumped(value, unit, inner)}"
    # After any comment that follows the last member, since that comment is about it.
    place = len(text[: node.end - 1].rstrip())
    if last is None:
        added += "" if "\n" in text[place : node.end] else f"\n{outer}"
    elif last.comma is not None:
        added += ","
    else:
        return f"{text[: last.value.end]},{text[last.value.end : place]}{added}{text[place:]}"
    return text[:place] + added + text[place:]


def delete(text: str, path: Sequence[str]) -> str:
    """`path` must exist."""
    *_, (parent, _), (node, _) = _walk(text, path)
    index, member = next((index, each) for index, each in enumerate(parent.members) if each.value is node)
    start = len(text[: member.start].rstrip())
    after = text[node.end :] if member.comma is None else text[node.end : member.comma] + text[member.comma + 1 :]
    if "//" in text[:start].rpartition("\n")[2] and not re.match(r"[ \t]*\n", after):
        start = member.start  # the line break that ends a comment is still needed
    before = text[:start]
    if member.comma is None and index and (comma := parent.members[index - 1].comma) is not None:
        before = before[:comma] + before[comma + 1 :]
    return before + after


def _walk(text: str, path: Sequence[str]) -> Iterator[tuple[_Node, Sequence[str]]]:
    """Each node that exists on the way, with the rest of the path."""
    node = _parse(text, _skip(text, 0))
    if (end := _skip(text, node.end)) < len(text):
        raise _unexpected(text, end)
    yield node, path
    for depth, key in enumerate(path, 1):
        if text[node.start] != "{":
            raise ValueError(f"line {_line(text, node.start)} should hold an object")
        found = [member for member in node.members if member.key == key]
        if len(found) > 1:
            raise ValueError(f"{key!r} is given a second time on line {_line(text, found[1].start)}")
        if not found:
            return
        node = found[0].value
        yield node, path[depth:]


def _parse(text: str, at: int) -> _Node:
    closer = _CLOSERS.get(text[at : at + 1])
    if closer is None:
        if not _LITERAL.fullmatch(atom := _atom(text, at)):
            raise _unexpected(text, at)
        return _Node(at, at + len(atom))
    node, at = _Node(at), _skip(text, at + 1)
    while not text.startswith(closer, at):
        if node.members and node.members[-1].comma is None:
            raise _unexpected(text, at)
        start, key = at, ""
        if closer == "}":
            key = _atom(text, at)
            if not text.startswith(":", at := _skip(text, at + len(key))):
                raise _unexpected(text, at)
            at = _skip(text, at + 1)
        node.members.append(member := _Member(str(_scalar(key)), start, _parse(text, at)))
        if text.startswith(",", at := _skip(text, member.value.end)):
            member.comma, at = at, _skip(text, at + 1)
    node.end = at + 1
    return node


def _value(text: str, node: _Node) -> Json:
    if text[node.start] == "{":
        return {member.key: _value(text, member.value) for member in node.members}
    if text[node.start] == "[":
        return [_value(text, member.value) for member in node.members]
    return _scalar(text[node.start : node.end])


def _scalar(atom: str) -> Json:
    try:
        return json.loads(atom)
    except ValueError:
        return atom.strip("'\"")


def _atom(text: str, at: int) -> str:
    if match := _ATOM.match(text, at):
        return match[0]
    raise _unexpected(text, at)


def _skip(text: str, at: int) -> int:
    return match.end() if (match := _SPACE.match(text, at)) else at


def _indent_at(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip())]


def _dumped(value: Json, unit: str, indent: str) -> str:
    return json.dumps(value, indent=unit).replace("\n", f"\n{indent}")


def _line(text: str, at: int) -> int:
    return text.count("\n", 0, at) + 1


def _unexpected(text: str, at: int) -> ValueError:
    return ValueError(f"unexpected {repr(text[at]) if at < len(text) else 'end'} on line {_line(text, at)}")
