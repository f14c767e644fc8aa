"""What rewritten evidence calls in place of each call, operator and attribute access. Each does what Python would."""

import builtins
import collections.abc as abc
import operator
import sys
import threading
import types
from typing import Any, Callable, Dict, Iterator, List, Optional

from ..paths import works_on_the_class
from . import mocks
from .api import Callee
from .data import SCALARS, is_data
from .history import Event, Live, operation
from .instrument import CallSite, sites
from .recorder import Recorder
from .seeds import SEEDING_NAMES

MOST_HITS = 50  # of one place in one example; a loop runs untraced after that


class _Key:
    def __getitem__(self, key: Any) -> Any:
        return key


class Hooks:
    key = _Key()

    def __init__(self, recorder: Recorder) -> None:
        self._recorder, self._api, self._history = recorder, recorder.api, recorder.history
        self._thread = threading.get_ident()
        self._hit: List[CallSite] = []
        self._taken: Dict[int, int] = {}  # items that each iterator has given

    def begin_example(self) -> None:
        for site in self._hit:
            site.hits = 0
        del self._hit[:]
        self._recorder.busy = False

    def _site(self, number: int) -> Optional[CallSite]:
        site = sites[number]
        if site.hits >= MOST_HITS or self._recorder.busy or threading.get_ident() != self._thread:
            return None
        if not site.hits:
            self._hit.append(site)
        site.hits += 1
        return site

    def function(self, number: int, function: Any) -> Any:
        site = self._site(number)
        return function if site is None else self._followed(site, function)

    def builtin(self, number: int, function: Any) -> Any:
        return function if function is vars(builtins).get(sites[number].name) else self.function(number, function)

    def method(self, number: int, owner: Any) -> Any:
        function = getattr(owner, sites[number].name)
        site = self._site(number)
        if site is None:
            return function
        if not issubclass(type(owner), types.ModuleType):
            found = self._member(site, owner, site.name, function)
            if found is not None:
                return found
            self._note_part(function, owner, "." + site.name)
        return self._followed(site, function)

    def _followed(self, site: CallSite, function: Any) -> Any:
        kind = type(function)
        if function is list or function is tuple:
            return self._collecting(function)
        if function is next:
            return self._next
        callee = self._api.function(function, site.name)
        found = self._recording(site, callee, function) if callee else None
        if found is None and kind is types.MethodType and not is_data(function.__self__):
            found = self._member(site, function.__self__, function.__name__, function)
        if found is None and not issubclass(kind, (type, types.FunctionType, types.BuiltinFunctionType)):
            found = self._member(site, function, "__call__", function)
        return found or self._foreign(site, function)

    def _member(self, site: CallSite, owner: Any, name: str, function: Any) -> Any:
        """A method of the library's own, or any method of an object whose making was seen."""
        is_class = issubclass(type(owner), type)
        cls = owner if is_class else type(owner)
        callee = self._api.member(cls, name)
        if callee is None and not is_class and type(function) is types.MethodType:
            callee = self._api.member(type(function.__self__), name)  # a wrapper hands out another object's methods
        if callee is None and not is_class and not is_data(owner) and self._history.knows(owner):
            callee = self._api.foreign_member(cls, name)
        if callee is None:
            return None
        if is_class and callee.kind == "method" and works_on_the_class(cls, name):
            callee = Callee(callee.target, "function", callee.identity, callee.parameters)
        if callee.kind != "method":
            return self._recording(site, self._api.through(cls, callee), function)
        return self._recording(site, callee, function, *(() if is_class else (owner,)))

    def _recording(self, site: CallSite, callee: Callee, function: Any, *owner: Any) -> Callable[..., Any]:
        def recording(*args: Any, **kwargs: Any) -> Any:
            invoke = _invoker(sys._getframe(1).f_globals)
            if self._recorder.busy:
                return invoke(function, args, kwargs)
            given = owner + args
            is_method = callee.kind == "method" and bool(given)
            arguments = callee.bind(function, given[is_method:], kwargs)
            if is_method:
                arguments = dict({"self": given[0]}, **arguments)
            return self._recorder.call(site, callee, function, arguments, lambda: invoke(function, args, kwargs))

        return recording

    def _foreign(self, site: CallSite, function: Any) -> Any:
        """A call of a dependency makes no tool, but may make an object that a tool takes."""
        is_seeding = site.name in SEEDING_NAMES
        path = None if is_seeding else self._api.public_path(function)
        is_object = not path and self._history.knows(function)
        if not (path or is_seeding or is_object):
            return function

        def following(*args: Any, **kwargs: Any) -> Any:
            result = _invoker(sys._getframe(1).f_globals)(function, args, kwargs)
            if is_seeding and args:
                self._recorder.seeds.note(function, args[0])
            elif path and (not is_data(result) or (result is None and site.name.startswith("set"))):
                event = Event(path, Callee(path, "function", "", None).bind(function, args, kwargs))
                self._history.settings.append(event) if result is None else self._history.made(result, event)
            elif is_object and not kwargs and not is_data(result):
                self._history.made(result, operation("call", Live(function), *args))
            return result

        return following

    def _collecting(self, collection: Any) -> Callable[..., Any]:
        def collecting(*args: Any) -> Any:
            result = collection(*args)
            if args and self._is_followed(args[0]):
                self._history.made(result, operation("list", Live(args[0])))
            return result

        return collecting

    def _next(self, iterator: Any, *default: Any) -> Any:
        item = next(iterator, *default)
        self._note_next(item, iterator)
        return item

    def _note_next(self, item: Any, iterator: Any) -> None:
        if self._history.knows(iterator):
            index = self._taken[id(iterator)] = self._taken.get(id(iterator), -1) + 1
            self._history.part(item, iterator, "[{}]".format(index))

    def iterate(self, values: Any) -> Any:
        if not self._is_followed(values):
            return values
        if isinstance(values, abc.Iterator):
            return self._noting(values, values)
        iterator, listed = iter(values), []  # type: (Any, List[Any])
        self._history.made(listed, operation("list", Live(values)))
        return self._noting(iterator, listed)

    def _noting(self, iterator: Any, source: Any) -> Iterator[Any]:
        for count, item in enumerate(iterator):
            if count < MOST_HITS:
                self._note_next(item, source)
            yield item

    def _is_followed(self, value: Any) -> bool:
        return not self._recorder.busy and not is_data(value) and self._history.knows(value)

    def attribute(self, number: int, owner: Any) -> Any:
        name = sites[number].name
        value = getattr(owner, name)
        site = self._site(number)
        if site is not None:
            self._note_part(value, owner, "." + name)
            if self._is_followed(owner):
                self._recorder.read(site, owner, "." + name, value)
        return value

    def _note_part(self, value: Any, owner: Any, path: str) -> None:
        if type(value) not in SCALARS and (self._history.knows(owner) or self._api.owns(owner)):
            self._history.part(value, owner, path)

    def item(self, owner: Any, key: Any) -> Any:
        value = owner[key]
        if type(value) in SCALARS or self._recorder.busy:
            return value
        if type(key) in (int, str) and (not is_data(value) or type(value) in (list, tuple, dict)):
            self._note_part(value, owner, "[{!r}]".format(key))
        elif not is_data(value):
            self._history.made(value, operation("getitem", Live(owner), key))
        return value

    def operate(self, name: str, *operands: Any) -> Any:
        result = getattr(operator, name)(*operands)
        if not is_data(result) and not self._recorder.busy:
            if result is operands[0] and self._history.knows(result):
                self._history.changed(result, operation(name, Live(result), *operands[1:]))
            else:
                self._history.made(result, operation(name, *operands))
        return result

    def assign(self, name: str, value: Any, owner: Any, key: Any) -> None:
        if name == "setitem":
            owner[key] = value
        else:
            if issubclass(type(owner), (type, types.ModuleType)):
                mocks.note_replacement(getattr(owner, key, None), value)
            setattr(owner, key, value)
        if not self._recorder.busy and (self._history.knows(owner) or self._api.owns(owner)):
            self._history.changed(owner, operation(name, Live(owner), key, value))


def _invoke(function: Any, args: Any, kwargs: Any) -> Any:
    return function(*args, **kwargs) if kwargs else function(*args)  # some compiled types refuse even no keywords


def _invoker(namespace: Dict[str, Any]) -> Any:
    """Libraries look into their caller's frame for the names in a formula, so it must have the evidence's globals."""
    return types.FunctionType(_invoke.__code__, namespace)
