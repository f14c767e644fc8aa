"""Values as replies show them: whole where that is small, and otherwise as a marked preview."""

import itertools
import json
import numbers
from typing import Any, Dict, Iterable, List, NamedTuple, Optional, Set

from ...protocol.values import HANDLE, NOT_FINITE, Json, Spec
from ..faults import FAILED, attempt
from ..iterators import Tapes
from .kinds import any_object_viewer, viewer_of

MAX_CHARACTERS = 11_500
MAX_PREVIEW = 4000
BRIEF_PREVIEW = 2000
MAX_DEPTH = 24
_WIDTHS = (20, 10, 5, 2, 1, 0)


class _TooLarge(BaseException):
    """Not an Exception, so that the guards around a library's own code let it through."""


class View(NamedTuple):
    result: Json
    is_exact: bool  # decoding the result gives an equal value of the same classes
    is_plain: bool
    digits: Json = None  # the same with each number as text that has more digits than a float


def shown(value: Any, handle: str, tapes: Tapes, room: int = MAX_CHARACTERS, is_brief: bool = False) -> View:
    """A brief view has plain data and tables whole as any other, and less of what it can only preview."""
    rounded: List[Any] = []
    view = _shown(value, handle, tapes, room, rounded, is_brief)
    if not rounded:
        return view
    whole = _shown(value, handle, tapes, room, None, is_brief)
    fits = len(json.dumps([view.result, whole.result], ensure_ascii=False)) <= room
    return view._replace(digits=whole.result) if view.is_plain and fits else whole


def _shown(value: Any, handle: str, tapes: Tapes, room: int, rounded: Optional[List[Any]], is_brief: bool) -> View:
    preview = min(room, BRIEF_PREVIEW if is_brief else MAX_PREVIEW)
    for width in (None, *_WIDTHS):
        viewer = Viewer(tapes, width, room if width is None else preview, is_brief)
        viewer.rounded = rounded
        try:
            content = viewer.view(value)
        except (_TooLarge, RecursionError):
            continue
        is_small = viewer.room > viewer.limit * 0.8 or len(json.dumps(content, ensure_ascii=False)) <= viewer.limit
        if viewer.is_plain and is_small:
            return View(content, viewer.is_exact, True)
        if is_small:
            box: Any = (
                content if content and content is viewer.last_box else {"type": type(value).__name__, "value": content}
            )
            marks = {"truncated": True} if viewer.is_truncated else {}
            return View(dict({"handle": handle}, **dict(box, **marks)), False, False)
    return View({"handle": handle, "type": type(value).__name__[:200], "value": None, "truncated": True}, False, False)


def about_number(value: Any) -> str:
    """What a reply's plain number leaves out of a library's own, such as that an angle in radians reads 33:03:05."""
    kind = type(value)
    if isinstance(value, numbers.Rational) and not isinstance(value, numbers.Integral):
        exact = attempt(str, value)
        return "{} {}.".format(kind.__name__, exact) if isinstance(exact, str) and len(exact) < 300 else ""
    if kind is float or not isinstance(value, float) or kind.__module__ == "numpy":
        return ""
    text = attempt(str, value)
    if not isinstance(text, str) or text == float.__repr__(value):
        return ""
    meaning = str(vars(kind).get("__doc__") or "").strip().partition("\n")[0]
    return "{} {}. {}".format(kind.__name__, text[:100], meaning[:200]).strip()


def _is_same_decimal(digits: str, nearest: float) -> bool:
    from decimal import Decimal

    return Decimal(digits) == Decimal(repr(nearest))


class Viewer:
    """One try at showing a value. With a `width`, that many members of each collection are shown."""

    def __init__(self, tapes: Tapes, width: Optional[int], room: int, is_brief: bool = False) -> None:
        self.tapes, self.width, self.is_brief = tapes, width, is_brief
        self.objects_shown: Dict[int, Any] = {}  # by id, which the object keeps in use
        self.object_characters = 0
        self.limit = self.room = room
        self.is_exact = self.is_plain = True
        self.is_truncated = False
        self.last_box: Optional[Spec] = None
        self.objects_open = 0
        self.rounded: Optional[List[Any]] = []  # collects the numbers that lose digits; with None, they become text
        self._open: Set[int] = set()

    def view(self, value: Any) -> Json:
        kind = type(value)
        self.spend(2)
        if value is None or kind is bool:
            return value
        if kind is float:
            return self.number(value)
        if kind is str:
            return self.text(value)
        if id(value) in self._open or len(self._open) >= MAX_DEPTH:
            return self.box(value, None, truncated=True)
        self.is_exact = self.is_exact and kind in (int, list, dict)
        self._open.add(id(value))
        try:
            viewer = viewer_of(kind)
            content = FAILED if viewer is None else attempt(viewer, value, self)
            return any_object_viewer()(value, self) if content is FAILED else content
        finally:
            self._open.discard(id(value))

    def number(self, value: float) -> Json:
        self.spend(3)
        if value - value == 0:
            return value
        self.is_exact = False
        return "NaN" if value != value else "Infinity" if value > 0 else "-Infinity"

    def long_number(self, value: Any) -> Json:
        """One of a class that can hold more digits than a float."""
        nearest, digits = float(value), str(value)
        if nearest != nearest or value == nearest or attempt(_is_same_decimal, digits, nearest) is True:
            return self.number(nearest)
        if self.rounded is None:
            return self.text(digits)
        self.rounded.append(value)
        return self.number(nearest)

    def text(self, value: str) -> Json:
        shown = self.cut(value)
        self.is_exact = self.is_exact and shown == value and value not in NOT_FINITE and not HANDLE.match(value)
        return shown if len(shown) == len(value) else self.box(value, shown, truncated=True, length=len(value))

    def cut(self, text: str) -> str:
        """As much of a text as this view has room for."""
        longest = len(text) if self.width is None else (self.width + 1) * (100 if len(self._open) < 2 else 12)
        if len(text) > longest:
            self.is_plain, self.is_truncated = False, True
        self.spend(min(len(text), longest))
        return text[:longest].encode("utf-8", "replace").decode()

    def first(self, members: Iterable[Any], count: int) -> List[Any]:
        """Those of a collection's members that this view shows."""
        if self.width is None:
            self.expect(count)
            return list(members)
        if count > self.width:
            self.is_plain, self.is_truncated = False, True
        return list(itertools.islice(members, self.width))

    def each(self, members: Iterable[Any], count: int) -> List[Json]:
        return [self.view(member) for member in self.first(members, count)]

    def box(self, value: Any, content: Json, truncated: bool = False, **details: Json) -> Spec:
        """For what is not plain JSON. Details that are None are left out."""
        self.is_exact = self.is_plain = False
        box = {"type": type(value).__name__, "value": content}
        box.update((key, detail) for key, detail in details.items() if detail is not None)
        if truncated:
            self.is_truncated = box["truncated"] = True
        self.spend(24 + 12 * len(details))
        self.last_box = box
        return box

    def is_top(self) -> bool:
        return len(self._open) <= 1

    def expect(self, count: int) -> None:
        if count * 2 > self.room:
            raise _TooLarge

    def spend(self, characters: int) -> None:
        """A floor on the length, which stops the work early; the result is measured afterwards."""
        self.room -= characters
        if self.room < 0:
            raise _TooLarge
