"""Pictures of what a request drew or returned. As in a notebook's cells, each call starts a new figure."""

import functools
import itertools
import os
import sys
import warnings
import weakref
from contextlib import contextmanager
from typing import Any, Iterator, List, Optional

from .. import import_hooks
from ..values.kinds import is_a
from .failures import said
from .reply_parts import ReplyParts

MAX_PICTURES = 20
MAX_SHOWN_BYTES = 600_000
LONGEST_SIDE = 1400  # pixels


class Figures:
    """Without `is_rendering`, figures come and go alike but no picture is made: a replay compares the data drawn."""

    def __init__(self, is_rendering: bool) -> None:
        self._is_rendering = is_rendering
        self._known: "weakref.WeakSet[Any]" = weakref.WeakSet()
        self._shown: List[Any] = []
        self._last: Any = None
        self._is_steered = False
        self._saved: Optional[List[Any]] = None  # while code runs: the figures that it has saved as pictures itself
        self.folder = os.getcwd()
        import_hooks.on_show.append(self._on_show)
        import_hooks.when_imported("matplotlib.pyplot", self._save_last_if_none_is_open)
        import_hooks.when_imported("matplotlib.figure", self._notice_saving)

    def begin(self, target: str) -> None:
        """Once the caller has used pyplot, its figures stay open as in a script, until they are saved or shown."""
        if target.startswith("matplotlib."):
            self._is_steered = target.rpartition(".")[2] not in ("savefig", "show", "close")
        elif not self._is_steered and _open_figures():
            sys.modules["matplotlib.pyplot"].close("all")

    @contextmanager
    def of_code(self) -> Iterator[None]:
        """A figure that the code has saved is not pictured twice."""
        self.begin("")
        self._saved = []
        try:
            yield
        finally:
            for figure in self._saved:
                self._known.add(figure)
                figure.stale = False
            self._saved = None

    def collect(self, result: Any, outcome: ReplyParts, is_wanted: bool = True) -> None:
        pictures = [result] if "PIL.Image" in sys.modules and is_a(result, "PIL.Image") else []
        if "matplotlib.figure" in sys.modules:
            pictures += self._drawn(result)
        if not (pictures and is_wanted and self._is_rendering):
            return
        if len(pictures) > MAX_PICTURES:
            outcome.warnings.append("Only the first {} of {} figures were saved.".format(MAX_PICTURES, len(pictures)))
        for picture in pictures[:MAX_PICTURES]:
            self._render(picture, outcome)
        outcome.files += _previews(outcome.files)

    def _drawn(self, result: Any) -> List[Any]:
        opened, self._shown = self._shown + _open_figures(), []
        changed = [figure for figure in [*opened, *self._known] if figure.stale or figure not in self._known]
        drawn = [figure for figure in dict.fromkeys([*changed, figure_of(result)]) if figure is not None]
        self._last = opened[-1] if opened else self._last
        for figure in drawn:
            self._known.add(figure)
            figure.stale = False
        return [figure for figure in drawn if not _is_blank(figure)]

    def _on_show(self) -> None:
        """The library may close them right after."""
        self._shown += _open_figures()

    def _render(self, picture: Any, outcome: ReplyParts) -> None:
        path = self._new_name()
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                if hasattr(picture, "savefig"):
                    dpi = min(100, LONGEST_SIDE / max(picture.get_size_inches()))
                    picture.savefig(path, format="png", dpi=dpi, bbox_inches="tight")
                    picture.stale = False
                else:
                    (picture if picture.mode in ("1", "L", "P", "RGB", "RGBA") else picture.convert("RGB")).save(path)
            outcome.files.append(path)
        except Exception as error:  # noqa: BLE001 - drawing runs the library's code, and the result stands without it
            os.unlink(path)
            outcome.warnings.append("A figure could not be drawn: {}".format(said(error)[:300]))

    def _new_name(self) -> str:
        """Other workers share the folder."""
        for number in itertools.count(1):
            path = os.path.join(self.folder, "figure-{}.png".format(number))
            try:
                os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o666))
            except FileExistsError:
                continue
            break
        return path

    def _notice_saving(self, module: Any) -> None:
        save = module.Figure.savefig

        @functools.wraps(save)
        def savefig(figure: Any, *args: Any, **kwargs: Any) -> Any:
            if self._saved is not None and args and str(args[0]).lower().endswith((".png", ".jpg", ".jpeg")):
                self._saved.append(figure)
            return save(figure, *args, **kwargs)

        module.Figure.savefig = savefig

    def _save_last_if_none_is_open(self, pyplot: Any) -> None:
        """A library may draw in one call and save in the next."""
        save = pyplot.savefig

        @functools.wraps(save)
        def savefig(*args: Any, **kwargs: Any) -> Any:
            return (save if _open_figures() or self._last is None else self._last.savefig)(*args, **kwargs)

        pyplot.savefig = savefig


def _previews(files: List[str]) -> List[str]:
    """Smaller copies of pictures that would not fit in a reply together."""
    pictures = [path for path in files if path.endswith(".png")]
    image = sys.modules.get("PIL.Image")
    if image is None or sum(map(os.path.getsize, pictures)) <= MAX_SHOWN_BYTES:
        return []
    share = MAX_SHOWN_BYTES // len(pictures)
    found = []
    for path in pictures:
        if os.path.getsize(path) > share:
            found.append(path[: -len(".png")] + "-preview.jpg")
            with image.open(path) as picture:
                small = picture.convert("RGB")
            for side in (1400, 1000, 700, 500, 350, 250, 150):
                small.thumbnail((side, side))
                small.save(found[-1], quality=80)
                if os.path.getsize(found[-1]) <= share:
                    break
    return found


def figure_of(value: Any) -> Any:
    """The figure that a value is, or that it is the axes or the grid of. Else None."""
    if type(value) in (tuple, list) or type(value).__name__ == "ndarray":
        members = value[:2] if type(value) in (tuple, list) else value.flat[:1] if value.dtype.hasobject else ()
        return next(filter(None, (figure_of(each) for each in members if type(each) not in (tuple, list))), None)
    if is_a(value, "matplotlib.Figure"):
        return value
    if is_a(value, "matplotlib._AxesBase", "matplotlib.SubFigure", "seaborn._BaseGrid"):
        return figure_of(value.figure) if value.figure is not value else None
    return None


def _is_blank(figure: Any) -> bool:
    has_content = (axes.has_data() or axes.texts or axes.tables or axes.artists for axes in figure.axes)
    return not (figure.images or figure.texts or any(has_content))


def _open_figures() -> List[Any]:
    helpers = sys.modules.get("matplotlib._pylab_helpers")
    return [manager.canvas.figure for manager in helpers.Gcf.get_all_fig_managers()] if helpers else []
