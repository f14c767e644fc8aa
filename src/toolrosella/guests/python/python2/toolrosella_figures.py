"""A Matplotlib backend for Python 2: a figure that is shown becomes a file."""

import itertools
import os

from matplotlib._pylab_helpers import Gcf
from matplotlib.backends.backend_agg import FigureCanvas, FigureManager, new_figure_manager  # noqa: F401


def draw_if_interactive():
    pass


def show(*args, **kwargs):
    for manager in Gcf.get_all_fig_managers():
        if manager.canvas.figure.axes:
            names = ("figure-{}.png".format(number) for number in itertools.count(1))
            manager.canvas.figure.savefig(next(name for name in names if not os.path.lexists(name)))
    Gcf.destroy_all()
