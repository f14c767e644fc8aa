"""The data that a call draws with Matplotlib."""

import sys
from typing import Any, List

_DRAWN = ("lines", "collections", "images", "patches", "texts")
_DATA = ("get_xydata", "get_array", "get_segments", "get_offsets", "get_text", "get_xy", "get_height")


def artists(result: Any = None) -> List[Any]:
    """All that is drawn on open figures, and on the result if it is one."""
    helpers = sys.modules.get("matplotlib._pylab_helpers")
    figures = [manager.canvas.figure for manager in helpers.Gcf.get_all_fig_managers()] if helpers else []
    module = sys.modules.get("matplotlib.figure")
    if module and isinstance(result, module.Figure) and result not in figures:
        figures.append(result)
    return [artist for figure in figures for axes in figure.axes for kind in _DRAWN for artist in getattr(axes, kind)]


def newly_drawn(before: List[Any], result: Any) -> List[Any]:
    known = set(map(id, before))
    return [_data(artist) for artist in artists(result) if id(artist) not in known]


def _data(artist: Any) -> List[Any]:
    if hasattr(artist, "levels"):  # a set of contours, whose `get_text` is for its labels and takes arguments
        return [type(artist).__name__, artist.levels, [path.vertices for path in artist.get_paths()]]
    return [type(artist).__name__] + [getattr(artist, getter)() for getter in _DATA if hasattr(artist, getter)]
