"""What a screen would have supplied: a notebook's own names, Streamlit, and windows for figures."""

import sys
import types
import warnings
from contextlib import contextmanager
from typing import Any, Callable, Dict, Iterator, List

from .. import preparation

MAX_FIGURES = 24


class _Nothing:
    """A part of a page that nobody sees."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return _WIDGETS.get(name, self)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        is_decorating = len(args) == 1 and not kwargs and isinstance(args[0], types.FunctionType)
        return args[0] if is_decorating else self

    def __enter__(self) -> "_Nothing":
        return self

    def __exit__(self, *_: Any) -> None:
        pass


def notebook_names() -> Dict[str, Any]:
    def display(*values: Any, **_: Any) -> None:
        print(*values, sep="\n")

    return {"display": display, "get_ipython": _Nothing()}


def _number(label: Any, min_value: Any = None, max_value: Any = None, value: Any = None, *_: Any, **__: Any) -> Any:
    return next((each for each in (value, min_value) if each is not None and each != "min"), 0)


def _one_of(label: Any, options: Any = (), index: Any = 0, *_: Any, **__: Any) -> Any:
    options = list(options)
    return options[index] if options and index is not None else None


def _on_scale(label: Any, options: Any = (), value: Any = None, *_: Any, **__: Any) -> Any:
    return _one_of(label, options) if value is None else value


def _several(label: Any, options: Any = (), default: Any = None, *_: Any, **__: Any) -> Any:
    return [default] if isinstance(default, str) else list(default or ())


def _value_or(otherwise: Any) -> Callable[..., Any]:
    return lambda label, value=otherwise, *_, **__: value


def _parts(spec: Any, *_: Any, **__: Any) -> List[_Nothing]:
    return [_Nothing() for _ in (range(spec) if isinstance(spec, int) else spec)]


def _show(*_: Any, **__: Any) -> _Nothing:
    for hook in preparation.on_show:
        hook()
    return _Nothing()


def _say(*values: Any, **_: Any) -> _Nothing:
    print(*values)
    return _Nothing()


def _stop() -> None:
    raise SystemExit(0)


class _State(Dict[str, Any]):
    __setattr__ = dict.__setitem__

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


_WIDGETS: Dict[str, Any] = {
    "slider": _number, "number_input": _number, "selectbox": _one_of, "radio": _one_of, "select_slider": _on_scale,
    "multiselect": _several, "checkbox": _value_or(False), "toggle": _value_or(False), "text_input": _value_or(""),
    "text_area": _value_or(""), "date_input": _value_or(None), "color_picker": _value_or("#000000"),
    "button": lambda *_, **__: True, "form_submit_button": lambda *_, **__: True,
    "download_button": lambda *_, **__: False, "file_uploader": lambda *_, **__: None,
    "columns": _parts, "beta_columns": _parts, "tabs": _parts, "pyplot": _show, "stop": _stop,
    "write": _say, "text": _say, "metric": _say, "success": _say, "warning": _say, "error": _say,
    "session_state": _State(),
}  # fmt: skip


class _Streamlit(_Nothing, types.ModuleType):
    __path__: List[str] = []  # noqa: RUF012


def stand_in_for_streamlit() -> None:
    """Each widget gives its default, and each button is pressed."""
    for name in ("streamlit", "streamlit.components", "streamlit.components.v1"):
        sys.modules[name] = _Streamlit(name)


def forget_session() -> None:
    _WIDGETS["session_state"].clear()


class Gallery:
    """A figure that has been shown is out of the script's way, as a closed window is, and comes back at the end."""

    def __init__(self) -> None:
        self._managers: List[Any] = []
        self._dropped = 0

    def set_aside(self) -> None:
        for manager in _open_figures():
            _registry().destroy(manager.num)
            if manager.canvas.figure.axes and manager not in self._managers:
                self._managers.append(manager)
        while len(self._managers) > MAX_FIGURES:
            del self._managers[MAX_FIGURES // 2]
            self._dropped += 1

    @contextmanager
    def collecting(self) -> Iterator[None]:
        earlier = _open_figures()
        for manager in earlier:
            _registry().destroy(manager.num)
        hooks, preparation.on_show[:] = list(preparation.on_show), [self.set_aside]
        try:
            yield
            self.set_aside()
            earlier += self._managers
        finally:
            preparation.on_show[:] = hooks
            for manager in _open_figures():
                _registry().destroy(manager.num)
            for number, manager in enumerate(earlier, 1):
                manager.num = manager.canvas.figure.number = number
                _registry().set_active(manager)
        if self._dropped:
            message = "{} figures from the middle of the run are left out.".format(self._dropped)
            warnings.warn(message, stacklevel=1)


def _registry() -> Any:
    return sys.modules["matplotlib._pylab_helpers"].Gcf


def _open_figures() -> List[Any]:
    is_loaded = "matplotlib._pylab_helpers" in sys.modules
    return sorted(_registry().get_all_fig_managers(), key=lambda manager: manager.num) if is_loaded else []
