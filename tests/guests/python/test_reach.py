"""What callers may reach, by example and by fuzzing."""

import importlib
import math
import random
import sys
import types

import numpy as np
import pytest
from support.pipes import PREFIXES, SPECIMENS, kind

from toolrosella.guests.python import lambdas, parts
from toolrosella.guests.python.faults import Fault
from toolrosella.guests.python.iterators import Tapes
from toolrosella.guests.python.reach import Reach

REACH = Reach(["specimens"], PREFIXES)


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.syspath_prepend(SPECIMENS)
    importlib.import_module("specimens")


@pytest.mark.parametrize(
    "path",
    [
        "specimens.Tank.cube",
        "specimens.SETTINGS",
        "specimens.Phase.SOLID",
        "numpy.linalg.norm",
        "scipy.stats.norm.cdf",
        "math.pi",
        "float",
    ],
)
def test_public_paths_are_reached(path):
    assert REACH.symbol(path) is not None


@pytest.mark.parametrize(
    "path",
    [
        *("os.getcwd", "open", "builtins.eval", "specimens", "specimens.os", "specimens.os.getcwd", "specimens.system"),
        *("specimens.sys.modules", "specimens.Path", "specimens._SECRET", "specimens.echo.__globals__"),
        *("specimens.Tank.mro", "numpy.load", "numpy.ctypeslib.load_library", "numpy.f2py", "numpy.linalg"),
        *("pandas.read_pickle", "pandas.eval", "pandas.DataFrame.query", "random._os", "numpy..sin"),
    ],
)
def test_other_paths_are_refused(worker, path):
    with pytest.raises(Fault):
        REACH.symbol(path)
    assert "error" in worker.ask(op="describe", target=path)


def test_results_do_not_lead_to_internals(worker):
    tank, squares = worker.call("Tank", {"volume": 1})["handle"], worker.call("squares", {"count": 1})["handle"]
    replies = [
        *(worker.inspect(tank, path) for path in ("_level", "__class__", "module", "fill.__func__", "fill(1)")),
        worker.inspect(squares, "gi_frame"),
        worker.inspect("{0._level}", "format"),
        worker.operate("setattr", tank, "_level", 1),
        worker.operate("getattr", tank, "__dict__"),
        worker.operate("call", kind("part", tank, path="opener"), "notes.txt"),
    ]
    assert [reply["error"]["type"] for reply in replies] == ["NotAllowed"] * len(replies)
    assert "error" in worker.operate("attrgetter", "_level")


@pytest.mark.parametrize(
    ("text", "arguments", "result"),
    [
        ("lambda t, y: [y[1], -sin(pi / 2) * y[0]]", (0, [2, 3]), [3, -2]),
        ("lambda z: z.real if 0 < z.imag <= 2 and not z.real == 0 else None", (1 + 2j,), 1),
        ("lambda x: np.exp(x).sum() + math.floor(e)", (np.zeros(2),), 4),
        ("lambda x: acos(x) + erf(0)", (1,), 0),
        ("lambda words, n=2: sorted(w.lower()[:n] for w in words)", (["Cow", "Ant"],), ["an", "co"]),
        ("lambda x, pi=pi: Tank(x).volume * pi", (1,), math.pi),
        ("lambda sin: sin + specimens.SETTINGS['digits']", (1,), 4),
    ],
)
def test_lambdas_compute(text, arguments, result):
    assert lambdas.build(text, REACH)(*arguments) == result


def test_the_librarys_own_mathematics_comes_first(monkeypatch):
    library = types.ModuleType("algebra")
    library.sin, library.log, library.e = lambda x: f"sin {x}", "a logger", 1.6e-19
    library.sin.__module__ = "algebra"
    monkeypatch.setitem(sys.modules, "algebra", library)
    assert lambdas.build("lambda x: (sin(x), log(x), e)", Reach(["algebra"]))(1) == ("sin 1", 0, math.e)


@pytest.mark.parametrize(
    "text",
    [
        *(
            "x + 1",
            "lambda: 1; 2",
            "lambda x: x._level",
            "lambda x: open",
            "lambda x: system",
            "lambda x: __import__",
            "lambda x: os.sep",
        ),
        *("lambda x: getattr(x, '_level')", "lambda x: (y := 1)", "lambda x: f'{x}'", "lambda x: (yield)"),
        *(
            "lambda x: '{0._level}'.format(x)",
            "lambda x: x.module",
            "lambda x: [x.module][0]",
            "lambda x: x.opener('a')",
        ),
        *("lambda x: (y for y in []).gi_frame", "lambda x: [0 for x.volume in [1]]", "lambda x: numpy.load"),
        *("lambda x, y=__import__: y", "lambda x, y=open: y", "lambda x, open=open: open"),
        *("lambda x: [__builtins__ for __builtins__ in [__builtins__]]", "lambda x: " + "-" * 3000 + "x", "lambda: \0"),
    ],
    ids=lambda text: ascii(text[:60]),
)
def test_lambdas_reach_nothing_else(text):
    import specimens

    with pytest.raises(Fault):
        lambdas.build(text, REACH)(specimens.Tank(1))


class Bait:
    """Every way into it that is not public leads to SECRET."""

    def __init__(self, secret):
        self._hidden = secret
        self.frame, self.module, self.public = sys._getframe(), sys, [self, 2]

    def method(self, *args):
        return self

    def __getitem__(self, key):
        return self.module if key == 0 else self

    def __iter__(self):
        return iter([self])


SECRET = "the secret"
NAMES = ["public", "method", "frame", "module", "_hidden", "__dict__", "__class__", "gi_frame", "f_locals", "format"]
NAMES += ["modules", "mro", "real", "＿hidden", "__self__", "lambda"]  # noqa: RUF001 - Python reads it as an underscore
ATOMS = [
    "x",
    "x",
    "x",
    "0",
    "1",
    "'{0._hidden}'",
    "'_hidden'",
    "str",
    "sum",
    "vars",
    "getattr",
    "numpy",
    "__builtins__",
]
SHAPES = [
    *(
        "{a}.{n}",
        "{a}.{n}",
        "{a}.{n}",
        "{a}[{b}]",
        "{a}({b})",
        "{a}(*{b})",
        "{a}({b}, {a})",
        "[{a}, {b}]",
        "({a} + {b})",
    ),
    *(
        "(lambda y={a}: y)()",
        "({a} for x in {b})",
        "[{a} for {b} in x]",
        "({a} if {b} else x)",
        "f'{{{a}}}'",
        "{a} % {b}",
    ),
]
PATH_PIECES = [
    *NAMES,
    *NAMES,
    ".",
    ".",
    ".",
    "[0]",
    "[1]",
    "['_hidden']",
    "[",
    "]",
    "(",
    ")",
    ":",
    "'",
    "\\",
    " ",
    "\n",
    "-",
    "x",
    "\0",
]


def expression(chance, depth):
    if depth == 0 or chance.random() < 0.2:
        return chance.choice(ATOMS)
    a, b = (expression(chance, depth - 1) for _ in range(2))
    return chance.choice(SHAPES).format(a=a, b=b, n=chance.choice(NAMES))


def assert_harmless(found, source):
    assert not isinstance(found, types.ModuleType | types.FrameType | types.CodeType), source
    assert SECRET not in repr(found), source


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_no_random_lambda_reaches_what_is_private():
    chance, ran = random.Random(1), 0
    for _ in range(4000):
        text = "lambda x: " + expression(chance, 3)
        try:
            function = lambdas.build(text, REACH)
        except Fault:
            continue
        try:
            found = function(Bait(SECRET))
        except (Fault, TypeError, AttributeError, LookupError, ValueError):
            continue
        assert_harmless(found, text)
        ran += 1
    assert ran > 300


@pytest.mark.filterwarnings("ignore")
def test_no_random_path_reaches_what_is_private_or_breaks_the_parser():
    chance, followed = random.Random(2), 0
    for _ in range(20_000):
        path = "".join(chance.choices(PATH_PIECES, k=chance.randint(1, 5)))
        try:
            parts.parse(path)
        except Fault:
            continue
        try:
            found = parts.follow(Bait(SECRET), path, Tapes())
        except (Fault, TypeError):
            continue
        assert_harmless(found, path)
        followed += 1
    assert followed > 300


@pytest.mark.parametrize(
    "path", ["[" * 1000 + "]" * 1000, "[" + "-" * 1900 + "1]", "a" * 3000, "[x]", "[1][", "[{[]: 1}]", 5], ids=range(7)
)
def test_a_malformed_path_is_refused(path):
    with pytest.raises(Fault):
        parts.parse(path)
