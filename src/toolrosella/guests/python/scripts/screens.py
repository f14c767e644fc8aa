"""What a screen would have supplied: a notebook's own names, Streamlit, and windows for figures."""

import builtins
import functools
import itertools
import sys
import types
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, Callable, Dict, Iterator, List

from .. import import_hooks
from ..programs.complaints import Complaints
from ..witness.watch import Tee

MAX_FIGURES = 24
ENDLESS_FRAMES = 100  # of an animation that does not say how many it has
_animations: List[Any] = []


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


def supply_notebook_names(file: str, namespace: Dict[str, Any], shell: Any) -> None:
    """Libraries are not shown `get_ipython`, or they would take the shell for a real one. Old plans have no shell."""

    def display(*values: Any, **_: Any) -> None:
        print(*values, sep="\n")

    if file.endswith(".ipynb"):
        vars(builtins).update(display=display, **({} if shell else {"get_ipython": _Nothing()}))
        namespace.update({"get_ipython": lambda: shell} if shell else {})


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
    for hook in import_hooks.on_show:
        hook()
    return _Nothing()


def _say(*values: Any, **_: Any) -> _Nothing:
    print(*values)
    return _Nothing()


class _Page:
    """One run of an app, in which a user presses one button: the chosen one, or else the first."""

    button: Any = None
    pressed = presses_all = False


def _press(label: Any = "Submit", *_: Any, **__: Any) -> bool:
    is_meant = _Page.presses_all or (not _Page.pressed and _Page.button in (None, label))
    _Page.pressed |= is_meant
    return is_meant


def _fail(*values: Any, **_: Any) -> _Nothing:
    if not _Page.presses_all:
        raise RuntimeError("The app shows an error: " + " ".join(map(str, values)))
    return _say(*values)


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
    "button": _press, "form_submit_button": _press,
    "download_button": lambda *_, **__: False, "file_uploader": lambda *_, **__: None,
    "columns": _parts, "beta_columns": _parts, "tabs": _parts, "pyplot": _show, "stop": _stop,
    "write": _say, "text": _say, "metric": _say, "success": _say, "warning": _say, "error": _fail,
    "session_state": _State(),
}  # fmt: skip


class _Streamlit(_Nothing, types.ModuleType):
    __path__: List[str] = []  # noqa: RUF012


def stand_in_for_streamlit() -> None:
    """Each widget gives its default."""
    for name in ("streamlit", "streamlit.components", "streamlit.components.v1"):
        sys.modules[name] = _Streamlit(name)


@contextmanager
def page(button: Any, presses_all: bool) -> Iterator[None]:
    _WIDGETS["session_state"].clear()
    _Page.button, _Page.pressed, _Page.presses_all = button, False, presses_all
    yield
    if button is not None and not _Page.pressed:
        raise ValueError("With these settings the app shows no button {!r}. Choose another.".format(button))


class _Listener(Tee):
    def __init__(self, stream: Any, is_standard_error: bool) -> None:
        super().__init__(stream)
        self.complaints = Complaints(is_standard_error)

    def write(self, text: str) -> Any:
        self.complaints.hear(text if isinstance(text, str) else "")
        return super().write(text)


class PrintedOutput:
    def __init__(self) -> None:
        self.output, self.errors = _Listener(sys.stdout, False), _Listener(sys.stderr, True)

    def text(self) -> str:
        return self.output.text()

    def complaint(self) -> str:
        return self.errors.complaints.first() or self.output.complaints.first()


@contextmanager
def overheard() -> Iterator[PrintedOutput]:
    """What a script prints is its result, if it keeps no values."""
    heard = PrintedOutput()
    with redirect_stdout(heard.output), redirect_stderr(heard.errors):
        yield heard


class ShownFigures:
    """A figure that has been shown is out of the script's way, as a closed window is, and comes back at the end."""

    def __init__(self, saves: bool) -> None:
        """Those that there is no room to keep open become files if it `saves`. A receipt does without them."""
        self._managers: List[Any] = []
        self._saves, self._saved = saves, 0

    @property
    def has_figures(self) -> bool:
        return bool(self._managers)

    def set_aside(self) -> None:
        _play_animations()
        for manager in _open_figures():
            _registry().destroy(manager.num)
            if manager.canvas.figure.axes and manager not in self._managers:
                self._managers.append(manager)
        while len(self._managers) > MAX_FIGURES:
            figure = self._managers.pop(MAX_FIGURES // 2).canvas.figure
            if self._saves:
                self._saved += 1
                figure.savefig("middle-figure-{}.png".format(self._saved))

    @contextmanager
    def collecting(self) -> Iterator[None]:
        del _animations[:]
        earlier = _open_figures()
        for manager in earlier:
            _registry().destroy(manager.num)
        hooks, import_hooks.on_show[:] = list(import_hooks.on_show), [self.set_aside]
        try:
            yield
            self.set_aside()
            earlier += self._managers
        finally:
            import_hooks.on_show[:] = hooks
            for manager in _open_figures():
                _registry().destroy(manager.num)
            for number, manager in enumerate(earlier, 1):
                manager.num = manager.canvas.figure.number = number
                _registry().set_active(manager)


def _note_animations(module: Any) -> None:
    create = module.FuncAnimation.__init__

    @functools.wraps(create)
    def noting(animation: Any, *args: Any, **kwargs: Any) -> None:
        create(animation, *args, **kwargs)
        _animations.append(animation)

    module.FuncAnimation.__init__ = noting


def _play_animations() -> None:
    """In many scripts the frames are the simulation. They are worked through, but only the last is drawn."""
    while _animations:
        animation = _animations.pop(0)
        if not getattr(animation, "_draw_was_started", False):  # as it was if the script saved it
            count = getattr(animation, "_save_count", None) or getattr(animation, "save_count", None)
            animation._init_draw()
            for frame in itertools.islice(animation.new_frame_seq(), count or ENDLESS_FRAMES):
                animation._draw_frame(frame)
        if getattr(animation, "_first_draw_id", None) is not None:  # or saving the figure would start it again
            animation._fig.canvas.mpl_disconnect(animation._first_draw_id)
        for artist in animation._fig.findobj():
            artist.set_animated(False)


def _registry() -> Any:
    return sys.modules["matplotlib._pylab_helpers"].Gcf


def _open_figures() -> List[Any]:
    is_loaded = "matplotlib._pylab_helpers" in sys.modules
    return sorted(_registry().get_all_fig_managers(), key=lambda manager: manager.num) if is_loaded else []


import_hooks.when_imported("matplotlib.animation", _note_animations)
