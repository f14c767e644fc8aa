import ast

import pytest

from toolrosella.guests.python.trace.slicing import needed

TUTORIAL = """\
import lab, numpy as np
np.random.seed(1)
data = lab.load("old.csv")
slow = lab.Bootstrap().fit(data)
open("new.csv", "w").write("1")
data = lab.load("new.csv")
data["age"] += 1
data.plot()
print(data)
model = lab.Cox()
model.fit(data)
model.predict(3)
import seaborn
"""


def lines(code, *tools):
    return sorted(at + 1 for at in needed(ast.parse(code).body, tools))


@pytest.mark.parametrize(
    ("tool", "kept"),
    [
        (({"fit"}, "Cox"), [1, 2, 5, 6, 7, 10, 11]),
        (({"predict"}, "Cox"), [1, 2, 5, 6, 7, 10, 11, 12]),
        (({"fit"}, "Bootstrap"), [1, 2, 3, 4]),
    ],
)
def test_a_slice_has_what_made_and_changed_the_arguments_and_no_other_work(tool, kept):
    assert lines(TUTORIAL, tool) == kept


def test_a_call_inside_a_function_needs_the_whole_file():
    assert lines("def main():\n    fit()\nx = 1\nmain()", ({"fit"}, "lab")) == [1, 2, 3]
