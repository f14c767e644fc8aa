"""One call, watched from just before it starts until just after it returns."""

import collections.abc as abc
import io
import os
import re
import sys
import warnings
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, Dict, Iterator, List, Set, Tuple

from . import display, figures, files, iterators, places
from .contents import Contents
from .digest import NO_PUBLIC_CONTENT, Digester, PrivateDigester, TooLarge, TooSlow, digest
from .edition import EDITION
from .effects import EffectListener
from .first_edition import values as first_edition
from .plain import expected_reply
from .void import is_a_report, says_something, why_void

# Narrower than the host's rule for outputs, which also takes folders and prefixes: these promise that very file.
_OUTPUT_NAME = re.compile(r"(?i)^(out|output|save|dest|destination)_?(file|path|name|to|as|filename|fname)?$")
_OUTPUT_VALUE = re.compile(r"[^\n]+\.[A-Za-z]\w{0,6}$")
_IMMUTABLE = (str, bytes, int, float, os.PathLike)
_MAX_PRINTED = 20_000
_UNKNOWN = {"named": "too large"}
_DIGESTER = first_edition.FirstDigester if EDITION == 1 else Digester


class Watch:
    """`arguments` are by parameter name. With `function`, its own failure values are recognised too."""

    def __init__(self, arguments: Dict[str, Any], function: Any = None) -> None:
        self._arguments, self._function = arguments, function
        self._gaps: Set[str] = set()
        self._texts = {name: _texts_in(value) for name, value in arguments.items()}
        self._names = [text for texts in self._texts.values() for text in texts]
        with _quietly():
            try:
                self._given, self._is_slow = {name: _state(value) for name, value in arguments.items()}, False
            except TooSlow:
                self._given, self._is_slow = {}, True
        self._stamps = files.stamps(self._names)
        self._artists = figures.artists()
        self._stdout = Tee(sys.stdout)
        sys.stdout = self._stdout
        self._listener = EffectListener()

    def stop(self) -> None:
        """For a call that raised; `finish` does this itself."""
        self._listener.stop()
        if sys.stdout is self._stdout:
            sys.stdout = self._stdout.stream

    def finish(self, result: Any) -> Tuple[Dict[str, Any], Dict[str, Any]]:
        """The witness and the effects."""
        self.stop()
        with _quietly():
            paths = self._written()
            try:
                witness = self._witness(result, paths)
            except (TooLarge, RecursionError):
                witness = {"edition": EDITION, "void": "its result is too large to compare whole"}
        effects = self._listener.effects(self._texts)
        effects.update(observed=True, writes=bool(paths), outputs=self._outputs(paths), gpu=_uses_gpu())
        effects["mutates"] = any(name not in ("figures", "stdout") for name in witness.get("changed", ()))
        return witness, effects

    def _witness(self, result: Any, paths: List[str]) -> Dict[str, Any]:
        if self._is_slow:
            raise TooSlow
        changed = self._changes(result)
        value = self._value(result)
        written = first_edition.contents(paths) if EDITION == 1 else Contents(places.portable).by_name(paths)
        void, printed = "", self._stdout.text().encode("utf-8", "replace").decode()
        if result is None and not (changed or written) and self._has_reported(printed):
            changed = {"stdout": {"$text": places.portable(printed[:_MAX_PRINTED])}}
            self._gaps.update(["the end of what it printed"] if len(printed) >= _MAX_PRINTED else ())
        if not any(map(says_something, list(changed.values()) + list(written.values()))):
            value = self._private_state(result) if self._is_opaque(result, value) else value
            void = why_void(result, value, self._given, self._function)
            void = void or ("its result is one of its arguments" if self._is_given(result) else "")
            void = void or ("it gave up on the network" if self._gave_up(result) else "")
        if EDITION == 1:
            value = first_edition.condensed(value)
            changed = {name: first_edition.condensed(state) for name, state in changed.items()}
        return {
            "edition": EDITION,
            "value": value,
            "changed": changed,
            "files": written,
            "printed": printed,
            "plain": expected_reply(result),
            "partial": sorted(self._gaps),
            "void": "a file that it was asked to write is missing" if self._broke_promise() else void,
        }

    def _value(self, result: Any) -> Any:
        if not isinstance(result, abc.Iterator):
            return self._digest(result)
        items, gaps = iterators.drained(result, lambda items: [self._digest(items), list(self._gaps)]) or (None, [])
        self._gaps.update(gaps)
        if items and len(items) == iterators.MAX_ITEMS:
            self._gaps.add("the items after the first {}".format(iterators.MAX_ITEMS))
        if EDITION > 1 and items and not says_something(items):  # a collection that is its own iterator
            stored = getattr(result, "__dict__", {})
            return [items, self._digest([stored[name] for name in sorted(stored) if not name.startswith("_")])]
        return items

    def _has_reported(self, printed: str) -> bool:
        return EDITION > 1 and not self._listener.network and is_a_report(printed, self._names, self._function)

    def _is_opaque(self, result: Any, value: Any) -> bool:
        is_closed = NO_PUBLIC_CONTENT in self._gaps and not says_something(value)
        return EDITION > 1 and is_closed and not isinstance(result, abc.Iterator)

    def _private_state(self, result: Any) -> Any:
        self._gaps.discard(NO_PUBLIC_CONTENT)
        return digest(result, self._gaps, PrivateDigester)

    def _digest(self, value: Any) -> Any:
        return digest(value, self._gaps, _DIGESTER)

    def _changes(self, result: Any) -> Dict[str, Any]:
        mutable = {name: value for name, value in self._arguments.items() if not isinstance(value, _IMMUTABLE)}
        names = [name for name, value in mutable.items() if _state(value) != self._given[name]]
        changed = {name: self._digest(self._arguments[name]) for name in names}
        self._gaps.update("changes to " + name for name in mutable if self._given[name] is _UNKNOWN)
        drawn = figures.newly_drawn(self._artists, result)
        return dict(changed, figures=self._digest(drawn)) if drawn else changed

    def _gave_up(self, result: Any) -> bool:
        return EDITION > 1 and self._listener.network and type(result) in (bool, int) and result <= 0

    def _is_given(self, result: Any) -> bool:
        return not isinstance(result, (bool, int, abc.Iterator)) and any(result is v for v in self._arguments.values())

    def _written(self) -> List[str]:
        for value in self._arguments.values():
            if isinstance(value, io.IOBase):
                with suppress(OSError, ValueError):
                    value.flush()
        return files.written(self._stamps, self._names, self._listener.written)

    def _outputs(self, paths: List[str]) -> List[str]:
        return [name for name, texts in self._texts.items() if any(os.path.abspath(text) in paths for text in texts)]

    def _broke_promise(self) -> bool:
        """A constructor only notes where it will write."""
        asked = [text for name, texts in self._texts.items() if _OUTPUT_NAME.match(name) for text in texts]
        missing = [text for text in asked if _OUTPUT_VALUE.match(text) and not os.path.exists(text)]
        return bool(missing) and not self._listener.written and not isinstance(self._function, type)


class Tee:
    """Keeps the start of what is printed, and is otherwise the stream itself."""

    def __init__(self, stream: Any) -> None:
        self.stream = stream
        self._kept: List[str] = []
        self._size = 0

    def write(self, text: str) -> Any:
        if self._size < _MAX_PRINTED and isinstance(text, str):
            self._kept.append(text)
            self._size += len(text)
        return self.stream.write(text)

    def text(self) -> str:
        return "".join(self._kept)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


@contextmanager
def _quietly() -> Iterator[None]:
    """Properties warn and print, which must not reach a doctest or a reply."""
    stream, sys.stdout = sys.stdout, io.StringIO()
    try:
        with warnings.catch_warnings(), ExitStack() if EDITION == 1 else display.fixed():
            warnings.simplefilter("ignore")
            yield
    finally:
        sys.stdout = stream


def _state(value: Any) -> Any:
    try:
        return digest(value, set(), _DIGESTER)
    except TooSlow:
        raise
    except (TooLarge, RecursionError):
        return _UNKNOWN


def _texts_in(value: Any) -> List[str]:
    if type(value) in (list, tuple):
        return [text for item in value[:50] if type(item) not in (list, tuple) for text in _texts_in(item)]
    if isinstance(value, io.IOBase):
        value = getattr(value, "name", None)
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    return [text] if type(text) is str and "\0" not in text else []


def _uses_gpu() -> bool:
    cuda = sys.modules.get("torch.cuda")
    return bool(cuda and cuda.is_initialized())
