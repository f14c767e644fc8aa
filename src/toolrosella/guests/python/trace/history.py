"""Where each object in the evidence came from, and what changed it since."""

import itertools
import pickle
import re
import time
import types
from typing import Any, Dict, List, Optional, Tuple

from .api import Callee
from .data import SCALARS, is_data

MAX_OBJECTS = 30_000
MAX_PARTS = 24
MAX_CHANGES = 200
SLOW_FINGERPRINT = 0.01

_CHANGING = re.compile(
    r"(?i)(add|set|append|extend|insert|update|remove|delete|pop|fit|train|run|step|load|read|clear)"
)
_order = itertools.count()


class Live:
    """An argument that must be this very object (or, with `path`, a part of it), and not an equal value."""

    def __init__(self, value: Any, path: str = "") -> None:
        self.value, self.path = value, path


class Event:
    """A call or operation. Its arguments are encoded only if a recorded call turns out to need it."""

    def __init__(self, tool: str, arguments: Dict[str, Any]) -> None:
        self.order = next(_order)
        self.tool, self.arguments = tool, arguments
        self.frozen: Dict[int, Any] = {}  # JSON of the arguments that the call uses up, by id
        self.seeds: List[Dict[str, Any]] = []
        self.seconds = 0.0
        self.result_name = "value"


def operation(name: str, *operands: Any) -> Event:
    return Event("operate", {"op": name, "args": list(operands)})


class ObjectOrigin:
    """Either the result of an event or the part of a parent at a path."""

    __slots__ = ("event", "parent", "path", "value")

    def __init__(self, value: Any, event: Optional[Event], parent: Any = None, path: str = "") -> None:
        self.value = value  # kept alive, so that its id stays its own
        self.event, self.parent, self.path = event, parent, path


class History:
    def __init__(self) -> None:
        self.origins: Dict[int, ObjectOrigin] = {}
        self.changes: Dict[int, List[Event]] = {}
        self.settings: List[Event] = []
        self._unpicklable: Dict[type, bool] = {}

    def knows(self, value: Any) -> bool:
        return id(value) in self.origins

    def made(self, value: Any, event: Event) -> None:
        self._forget_if_built_within(value, event)
        if self._add(ObjectOrigin(value, event)):
            event.result_name = type(value).__name__

    def _forget_if_built_within(self, value: Any, event: Event) -> None:
        """A script's constructor may call methods, which are seen to change an object that nothing has made yet."""
        origin, changes = self.origins.get(id(value)), self.changes.get(id(value), [])
        if origin and not (origin.event or origin.path) and changes and changes[0].order > event.order:
            del self.origins[id(value)], self.changes[id(value)]
            self.settings = [each for each in self.settings if each not in changes]

    def part(self, value: Any, parent: Any, path: str) -> None:
        self._add(ObjectOrigin(value, None, parent, path))

    def _add(self, origin: ObjectOrigin, depth: int = 0) -> bool:
        value = origin.value
        if type(value) in SCALARS or id(value) in self.origins or len(self.origins) > MAX_OBJECTS:
            return False
        self.origins[id(value)] = origin
        # Unpacking and slicing leave no trace, so the first members are noted now.
        if depth < 2 and (type(value) in (list, dict) or isinstance(value, tuple)):
            pairs = value.items() if type(value) is dict else enumerate(value)
            for key, member in itertools.islice(pairs, MAX_PARTS):
                if type(key) in (int, str):
                    self._add(ObjectOrigin(member, None, value, "[{!r}]".format(key)), depth + 1)
        return True

    def changed(self, value: Any, event: Event) -> None:
        """A change to a part is a change to all that it is a part of."""
        while True:
            events = self.changes.setdefault(id(value), [])
            while events and events[-1].order > event.order:  # made within this call, so its step makes them again
                events.pop()
            if len(events) < MAX_CHANGES and event not in events[-1:]:
                events.append(event)
            origin = self.origins.get(id(value))
            if origin is None or not origin.path or isinstance(origin.parent, (type, types.ModuleType)):
                break
            value = origin.parent
        if origin is None or origin.event is None:
            self.origins.setdefault(id(value), ObjectOrigin(value, None))
            self.settings.append(event)  # no step makes this object, so it may be one that the library holds

    def objects_among(self, arguments: Dict[str, Any]) -> List[Tuple[str, Any]]:
        """Those that a later step could be given again."""
        return [
            (name, value)
            for name, value in arguments.items()
            if not is_data(value) and (name == "self" or (self.knows(value) and not callable(value)))
        ]

    def fingerprint(self, value: Any) -> Optional[int]:
        """Differs after any change, private state included. None where that cannot be had cheaply."""
        if self._unpicklable.get(type(value)):
            return None
        start = time.process_time()
        try:
            return hash(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))
        except Exception:  # noqa: BLE001 - pickling runs the library's own code
            start = 0.0
            return None
        finally:
            self._unpicklable[type(value)] = time.process_time() - start > SLOW_FINGERPRINT

    def forget_if_full(self) -> None:
        if len(self.origins) > MAX_OBJECTS * 0.8:
            self.origins.clear()
            self.changes.clear()


def looks_changing(callee: Callee, value: Any, is_first: bool, result: Any) -> bool:
    """A guess, for objects that have no fingerprint."""
    return result is None or result is value or (is_first and _CHANGING.match(callee.name) is not None)
