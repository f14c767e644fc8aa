import matplotlib
import numpy as np

from toolrosella.guests.python.witness.watch import Watch


def test_contours_are_witnessed_by_their_lines():
    matplotlib.use("agg")
    from matplotlib import pyplot

    def drawn(power):
        watch = Watch({})
        pyplot.contour(np.arange(9.0).reshape(3, 3) ** power, levels=[2.5])
        witness, _ = watch.finish(None)
        pyplot.close("all")
        return witness["changed"]["figures"]

    assert drawn(1) == drawn(1) != drawn(2)
