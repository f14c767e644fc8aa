"""A recorded call as steps: the call itself, after all that built and changed its objects."""

import keyword
import re
import types
from typing import Any, Dict, List

from ...protocol.words import words_of
from ..values import NotEncodable, as_argument
from .api import Api
from .callbacks import as_text
from .history import Event, History, Live, ObjectOrigin
from .inputs import Inputs

MAX_STEPS = 48
Step = Dict[str, Any]


class Recipe:
    def __init__(self, history: History, api: Api, inputs: Inputs, prefix: str = "") -> None:
        self._history, self._api, self._inputs, self._prefix = history, api, inputs, prefix
        self._steps: Dict[Event, Step] = {}
        self._names: Dict[Event, str] = {}
        self._followed: List[Any] = []
        self._open: List[Event] = []  # whose arguments are being written down, the innermost last

    def add(self, event: Event) -> Step:
        """Raises NotEncodable, and then leaves the recipe as it was."""
        if event in self._steps:
            return self._steps[event]
        if len(self._steps) >= MAX_STEPS:
            raise TooLong("it takes more than {} steps to build its arguments".format(MAX_STEPS))
        earlier = dict(self._steps)
        step = self._steps[event] = {"tool": event.tool}
        self._open.append(event)
        try:
            step["args"] = {name: self._argument(event, value) for name, value in event.arguments.items()}
        except NotEncodable:
            self._steps = earlier
            raise
        finally:
            self._open.pop()
        return step

    def add_changes(self) -> None:
        """A change that cannot be written down is left out; the replay shows whether it mattered."""
        for value in self._followed:  # grows meanwhile
            for change in self._history.changes.get(id(value), ()):
                try:
                    self.add(change)
                except TooLong:
                    raise
                except NotEncodable:
                    continue

    def steps(self) -> List[Step]:
        steps: List[Step] = []
        for event in sorted(self._steps, key=lambda event: event.order):
            named = {"as": self._names[event]} if event in self._names else {}
            steps += event.seeds + [dict(self._steps[event], **named)]
        return steps

    def seconds(self) -> float:
        return sum(event.seconds for event in self._steps)

    def _argument(self, event: Event, value: Any) -> Any:
        if id(value) in event.frozen:
            return event.frozen[id(value)]
        if isinstance(value, Live):
            return _with_path(self._live(value.value), value.path)
        if type(value) is list and any(isinstance(item, Live) or id(item) in event.frozen for item in value[:50]):
            return [self._argument(event, item) for item in value]
        try:
            return as_argument(value, self._reference, self._inputs.save)
        except TooLong:
            raise
        except NotEncodable:
            if not self._history.knows(value):
                raise
            return self._reference(value)

    def _live(self, value: Any) -> Any:
        if self._history.knows(value) or isinstance(value, (type, types.ModuleType)):
            return self._reference(value)
        return as_argument(value, self._reference, self._inputs.save)

    def _reference(self, value: Any) -> Any:
        """For an object that cannot be sent by value."""
        origin = self._history.origins.get(id(value))
        if origin and origin.event and origin.event.order >= self._open[-1].order:
            origin = None  # a call gave back what was already there, such as a constant
        path = self._api.path_of(value) if origin is None or origin.event is None else None
        if path:
            found: Any = {"$kind": "symbol", "value": path}
        elif origin is not None and (origin.event is not None or origin.path):
            found = self._from(origin)
        else:
            found = _as_function(value)
        if not any(value is other for other in self._followed):
            self._followed.append(value)
        return found

    def _from(self, origin: ObjectOrigin) -> Any:
        if origin.event is None:
            return _with_path(self._live(origin.parent), origin.path)
        self.add(origin.event)
        if origin.event not in self._names:
            self._names[origin.event] = self._fresh_name(origin.event.result_name)
        return {"$step": self._names[origin.event]}

    def _fresh_name(self, type_name: str) -> str:
        words = "_".join(words_of(type_name)).lower()
        stem = self._prefix + (re.sub(r"[^a-z0-9_]", "", words).strip("_0123456789") or "value")
        stem += "_" if keyword.iskeyword(stem) else ""
        names = (stem + (str(number) if number > 1 else "") for number in range(1, len(self._names) + 2))
        return next(name for name in names if name not in self._names.values())


class TooLong(NotEncodable):
    pass


def _as_function(value: Any) -> Any:
    text = as_text(value)
    if text is None:
        raise NotEncodable("it takes a {} that no public call made".format(type(value).__name__))
    return {"$kind": "function", "value": text}


def _with_path(argument: Any, path: str) -> Any:
    if not path:
        return argument
    is_dict = isinstance(argument, dict)
    if is_dict and argument.get("$kind") == "symbol" and re.fullmatch(r"(\.\w+)+", path):
        return dict(argument, value=argument["value"] + path)
    if is_dict and ("$step" in argument or argument.get("$kind") == "part"):
        return dict(argument, path=(argument.get("path", "") + path).lstrip("."))
    return {"$kind": "part", "value": argument, "path": path.lstrip(".")}
