"""Iterators that keep what was read, so that looking at one does not use it up."""

import collections.abc as abc
import copy
import itertools
import numbers
import sys
import time
import types
from typing import Any, Dict, Iterator, List, Optional

from .faults import Fault

MAX_KEPT = 1_000_000
MAX_KEPT_IN_PASSING = 100_000  # a library may stream far more than fits in memory
PREVIEW_ITEMS = 100
PREVIEW_SECONDS = 0.2
_REUSED = ("list", "dict", "set", "ndarray", "bytearray")


class Tape:
    """An iterator with the items read from it so far."""

    def __init__(self, iterator: Any) -> None:
        self.iterator = iterator
        self._source: Iterator[Any] = iterator if isinstance(iterator, abc.Iterator) else iter(iterator)
        self.items: List[Any] = []
        self.ended = False
        self.failure: Optional[Exception] = None
        self.cursor = 0  # moved by `next` alone
        self._overrun = False
        self._snapshot: Any = None

    def read(self, count: Optional[int]) -> List[Any]:
        """The items so far, after reading on to this many, or to the end."""
        while not self.ended and (count is None or len(self.items) < count):
            if len(self.items) >= MAX_KEPT:
                message = "The iterator has over {:,} items, and may be endless. Take a part, such as [0:100]."
                raise Fault(message.format(MAX_KEPT), "LimitExceeded")
            self._advance()
        return self.items

    def item(self, key: Any) -> Any:
        if not isinstance(key, (int, slice)):
            raise Fault("An iterator is indexed by a position or a slice, such as [0] or [0:10].")
        if isinstance(key, slice):
            from_start = key.stop is not None and min(key.start or 0, key.stop, key.step or 0) >= 0
            return self.read(key.stop if from_start else None)[key]
        items = self.read(key + 1 if key >= 0 else None)
        if not -len(items) <= key < len(items):
            raise Fault("There is no item {}: the iterator has {}.".format(key, len(items)), "IndexError")
        return items[key]

    def is_in_use(self) -> bool:
        ours = 2 if self._source is self.iterator else 1
        return sys.getrefcount(self.iterator) > ours + 1

    def next(self) -> Any:
        item = self.item(self.cursor)
        self.cursor += 1
        return item

    def replay(self) -> Iterator[Any]:
        for place in itertools.count(self.cursor):
            if place >= max(MAX_KEPT_IN_PASSING, len(self.items)) and not (self.ended or self._overrun):
                self._overrun = True
                yield from self._source
                return
            if place >= len(self.read(place + 1)):
                return
            yield self.items[place]

    def preview(self) -> None:
        """Read a little."""
        deadline = time.monotonic() + PREVIEW_SECONDS
        try:
            while not self.ended and len(self.items) <= PREVIEW_ITEMS and time.monotonic() < deadline:
                self._advance()
                if self.items and not _is_data(self.items[-1]):
                    break  # the next step may change this object
        except Exception:
            if not self.items:
                raise

    def _advance(self) -> None:
        if self.failure is not None:
            raise self.failure
        if self._overrun:
            message = "An earlier call used this iterator up, and only its first {:,} items were kept. Make it again."
            raise Fault(message.format(len(self.items)), "IteratorUsed")
        try:
            item = next(self._source)
        except StopIteration:
            self.ended = True
            return
        except Exception as error:
            self.failure = error  # a generator that has raised would next seem to have ended
            raise
        except BaseException:
            self.failure = Fault("A call was stopped while it read this iterator. Make it again.", "IteratorUsed")
            raise
        if self._snapshot is not None and item is self.items[-1]:
            self.items[-1] = self._snapshot  # it yields one object over and over, changed in place
        self._snapshot = copy.copy(item) if type(item).__name__ in _REUSED else None
        self.items.append(item)


class Tapes:
    def __init__(self) -> None:
        self._tapes: Dict[int, Tape] = {}

    def of(self, iterator: Any) -> Tape:
        if id(iterator) not in self._tapes:
            self._tapes[id(iterator)] = Tape(iterator)
        return self._tapes[id(iterator)]

    def known(self, value: Any) -> Optional[Tape]:
        return self._tapes.get(id(value))

    def for_passing(self, value: Any) -> Any:
        """What a library gets for this value. An open reader is more than its items, so it is passed itself."""
        tape = self._tapes.get(id(value))
        return tape.replay() if tape and (is_bare(value) or not hasattr(value, "close")) else value

    def keep_only_those_in_use(self) -> None:
        """Few iterators can be weakly referenced, so their references are counted."""
        self._tapes = {key: tape for key, tape in self._tapes.items() if tape.is_in_use()}


def is_iterator(value: Any) -> bool:
    return isinstance(value, abc.Iterator) and not hasattr(type(value), "__getitem__")


def is_bare(value: Any) -> bool:
    """Whether it is an iterator and nothing more, so that reading ahead cannot disturb its other uses."""
    kind = type(value)
    if kind is types.GeneratorType or kind.__name__ == "generator":
        return True
    is_standard = kind.__module__ in ("builtins", "itertools") and kind is not itertools.groupby
    return is_standard and is_iterator(value) and all(name.startswith("_") for name in vars(kind))


def _is_data(item: Any, depth: int = 3) -> bool:
    if isinstance(item, (list, tuple, set, frozenset, dict)):
        members = itertools.islice(item.values() if isinstance(item, dict) else item, 10)
        return depth > 0 and all(_is_data(member, depth - 1) for member in members)
    return (
        isinstance(item, (str, bytes, numbers.Number)) or item is None or type(item).__module__ in ("numpy", "datetime")
    )
