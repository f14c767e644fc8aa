import pytest
from support.scripts import notebook

SIMULATION = '''
    import time

    def main():
        """Let a debt grow."""
        years, rate = 2, 1 / 10
        debt = 100  # at the start
        unused = 3
        paid = 0
        result = None
        started = time.time()
        for year in range(years):
            paid += 1
        result = debt * (1 + rate) ** years
        took = time.time() - started

    if __name__ == "__main__":
        main()
'''


def test_the_settings_of_main_are_parameters_and_its_values_the_result(study):
    found = study({"debt.py": SIMULATION})
    defaults = {name: each.schema["default"] for name, each in found.parameters("debt.py").items()}
    assert defaults == {"years": 2, "rate": 0.1, "debt": 100}
    assert found.parameters("debt.py")["debt"].description == "at the start."
    assert found.symbols["debt.py"].summary == "Let a debt grow. Runs the script debt.py."
    assert "debt.main" not in found.symbols
    assert found.evaluate("call('debt.py', years=3, rate=1)") == {"result": 800, "paid": 3, "unused": 3}


GOALS = """
    def goal(x: float):
        return x * x
    def report():
        return 1
    weight = lambda x: 1

    best = min(range(5), key=lambda x: goal(x) * weight(x))
    print(best, report())
"""


def test_a_function_is_replaced_like_a_literal(study):
    found = study({"search.py": GOALS})
    assert {name: each.takes for name, each in found.parameters("search.py").items()} == {
        "weight": ["function"],
        "goal": ["function"],
    }
    runs = ["", "goal=lambda x: abs(x - 3)", "weight=lambda x: -1", ""]
    calls = ", ".join(f"call('search.py', {settings})['best']" for settings in runs)
    assert found.evaluate(f"[{calls}]") == [0, 3, 4, 0]


def test_a_function_whose_name_later_holds_its_values_is_replaced_too(study):
    found = study({"a.py": "def cost(x):\n    return x\n\ncost = [cost(x) for x in range(3)]\nprint(cost)"})
    assert found.evaluate("call('a.py', cost=lambda x: 2 * x)") == {"cost": [0, 2, 4]}


def test_an_unknown_setting_is_refused(study):
    answer = study({"debt.py": SIMULATION}).evaluate("call('debt.py', year=3)")
    assert answer == "TypeError: debt.py has no setting year. Its settings: years, rate, debt."


def test_a_name_that_is_set_to_two_values_is_two_settings(study):
    cells = ("é = 'é'; n = 9; n = 2\nshort = [é] * n", "n = 5\nprint(n)\né = 'é'", "sum(range(n)), é")
    found = study({"a.ipynb": notebook(*cells)})
    assert list(found.parameters("a.ipynb")) == ["é", "n_1", "n_2"]
    assert found.evaluate("call('a.ipynb', n_2=3, é='e')") == {"short": ["e"] * 2, "cell_3": [3, "e"]}


def test_a_parameters_cell_says_which_names_are_settings(study):
    found = study({"a.ipynb": notebook(("parameters", "n = len('abc')"), "k = 2\nprint(k)\ntotal = k * n")})
    assert list(found.parameters("a.ipynb")) == ["n"]
    assert found.evaluate("call('a.ipynb', n=10)") == {"total": 20, "k": 2}


def test_data_files_can_be_replaced_and_new_files_are_handed_over(study):
    script = (
        "n = len(open('../data/Site A.txt').read())\nwith open('../data/n.txt', 'w') as out:\n    out.write(str(n))"
    )
    found = study({"src/count.py": script, "data/Site A.txt": "abc", "data/n.txt": "old"})
    (found.work / "mine.txt").write_text("abcde")
    assert found.evaluate("[call('src/count.py', site_a_file='mine.txt'), call('src/count.py')]") == [
        {"n": 5},
        {"n": 3},
    ]
    assert (found.work / "data/n.txt").read_text() == "3"
    assert (found.context.toolkit.source / "data/n.txt").read_text() == "old"


def test_a_run_sees_nothing_of_the_one_before(study):
    script = """
        import os, tally
        n = 1
        if not os.path.exists("cache.txt"):
            open("cache.txt", "w").write(str(n))
        tally.runs.append(open("cache.txt").read())
        seen = list(tally.runs)
    """
    found = study({"run.py": script, "tally.py": "runs = []"})
    assert found.evaluate("[call('run.py', n=5), call('run.py', n=6)]") == [{"seen": ["5"]}, {"seen": ["6"]}]


@pytest.mark.parametrize(
    ("ending", "answer"),
    [
        ("sys.exit(0)", {"x": 2}),
        ("sys.exit('no data')", "ScriptFailed: a.py exited with: no data"),
        (
            "print('Error: no data')",
            "ScriptFailed: a.py reported a failure: Error: no data Mend its cause, and call again.",
        ),
        ("print(1 / 0)", "ZeroDivisionError: division by zero"),
    ],
)
def test_how_a_script_ends(study, ending, answer):
    assert (
        study({"a.py": f"import sys\nx = abs(-2)\nfor _ in range(1):\n    {ending}"}).evaluate("call('a.py')") == answer
    )


def test_a_cell_that_fails_with_new_settings_fails_the_call(study):
    found = study({"a.ipynb": notebook("n = 1", "print(1 / n)", "done = abs(n)")})
    assert found.evaluate("call('a.ipynb', n=0)").startswith("ZeroDivisionError")


def test_widgets_are_settings_and_buttons_are_pressed(study):
    app = """
        import streamlit as st
        left, right = st.columns(2)
        n = left.slider("Size", 1, 9, 4)
        unit = st.sidebar.selectbox("Unit", ["m", "km"], index=1)
        if st.button("Go"):
            with st.spinner():
                area = f"{n * n} {unit}"
    """
    found = study({"app.py": app})
    assert found.parameters("app.py")["unit"].schema == {"type": "string", "enum": ["m", "km"], "default": "km"}
    assert found.evaluate("[call('app.py'), call('app.py', n=5, unit='m')]") == [{"area": "16 km"}, {"area": "25 m"}]


def test_an_animation_is_off_unless_it_is_asked_for(study):
    script = "live = True\nframes = 0\nfor i in range(3):\n  if live:\n    frames += 1\n    0 and plt.pause(1)"
    found = study({"a.py": script})
    assert found.evaluate("[call('a.py'), call('a.py', live=True)]") == [{"frames": 0}, {"frames": 3}]


@pytest.mark.parametrize(
    ("line", "kind", "why"),
    [
        ("x = input('x? ')", "unsupported", "waits for typed input"),
        ("import cv2\ncamera = cv2.VideoCapture(0)", "needs_device", "needs a camera"),
        ("import tkinter\ntkinter.Tk().mainloop()", "unsupported", "opens a window"),
    ],
)
def test_a_script_that_cannot_run_unattended_keeps_its_functions(study, line, kind, why):
    found = study({"a.py": f"def double(x):\n    return 2 * x\n{line}\nprint(double(1))"})
    assert [(each.kind, each.message) for each in found.problems] == [
        (kind, f"a.py is not run as a whole, because it {why}.")
    ]
    assert list(found.symbols) == ["a.double"]
    assert found.evaluate("call('a.double', 4)") == 8


def test_restricted_data_is_reported(study):
    found = study({"a.py": "def f(x):\n    return -x", "README.md": "The records need credentialed access."})
    assert [each.kind for each in found.problems] == ["missing_data"]


def test_settings_that_have_a_module_of_their_own(study):
    files = {
        "config.py": "width = 2\nheight = 3\narea = width * height",
        "solver.py": "import config\ndef volume(depth):\n    return config.area * depth",
        "run.py": "from config import *\nimport solver\ndepth = 1\nv = solver.volume(depth)\nprint(v)",
    }
    found = study(files)
    assert list(found.parameters("run.py")) == ["depth", "width", "height"]
    assert found.evaluate("[call('run.py', width=10, depth=2), call('run.py')]") == [{"v": 60}, {"v": 6}]


def test_what_it_prints_is_the_result_of_a_script_that_keeps_nothing(study):
    assert study({"a.py": "n = 2\nprint(n * 3)"}).evaluate("call('a.py', n=5)") == {"printed": "15\n"}


def test_the_frames_of_an_animation_are_worked_through(study):
    script = """
        import matplotlib.pyplot as plt
        from matplotlib.animation import FuncAnimation
        steps = 3
        seen = set()
        figure, axes = plt.subplots()
        movie = FuncAnimation(figure, seen.add, frames=steps)
        plt.show()
        last = max(seen)
    """
    assert study({"a.py": script}).evaluate("call('a.py', steps=6)['last']") == 5


def test_shown_figures_outlast_the_scripts_closing_them_and_its_style_does_not(study):
    script = """
        import matplotlib.pyplot as plt
        plt.rcParams["lines.linewidth"] = 9
        for n in range(2):
            plt.plot([0, n])
            plt.show()
            plt.close("all")
    """
    asked = "[(plt := sys.modules['matplotlib.pyplot']).get_fignums(), plt.rcParams['lines.linewidth']]"
    assert study({"a.py": script}).evaluate(f"(call('a.py'), {asked})[1]") == [[1, 2], 1.5]


@pytest.mark.parametrize(
    ("opening", "parameter"),
    [
        (
            "HERE = Path(__file__).resolve().parent\nRAIN = HERE.parent / 'data' / 'rain.txt'\nn = RAIN.read_text()",
            "RAIN",
        ),
        (
            "RAIN = os.path.join(os.path.dirname(__file__), '../data/rain.txt')\nn = open(RAIN).read()",
            "RAIN",
        ),
        ("ROOT = Path(__file__).parents[1]\nn = open(ROOT.joinpath('data', 'rain.txt')).read()", "rain_file"),
        ("ROOT = str(Path(__file__).parents[1])\nn = open(f'{ROOT}/data/' + 'rain.txt').read()", "rain_file"),
    ],
)
def test_a_file_whose_name_is_put_together_can_be_replaced(study, opening, parameter):
    script = f"import os\nfrom pathlib import Path\n{opening}\nprint(n)"
    found = study({"src/count.py": script, "data/rain.txt": "theirs"})
    (found.work / "mine.txt").write_text("mine")
    assert list(found.parameters("src/count.py")) == [parameter]
    calls = f"[call('src/count.py', {parameter}='mine.txt')['n'], call('src/count.py')['n']]"
    assert found.evaluate(calls) == ["mine", "theirs"]


def test_a_file_that_follows_another_setting_still_does(study):
    script = "site = 'a'\nname = site + '.txt'\nn = open(name).read()\nprint(n, open('a.txt').name)"
    found = study({"count.py": script, "a.txt": "first", "b.txt": "second"})
    assert "default" not in found.parameters("count.py")["name"].schema
    assert found.evaluate("call('count.py', site='b')['n']") == "second"


@pytest.mark.parametrize(
    ("code", "parameters"),
    [
        ("n = open('a.txt').read(), len(open('a.txt').read())", ["a_file"]),
        ("n = open(os.path.join('old', 'a.txt')).read(), open('a.txt').read()", ["a_file", "a_file_2"]),
        ("n = open('old/a.txt').read(), open('a.txt').read()", ["a_file", "a_file_2"]),
        ("site = 'a'\nn = open(f'{site}.txt').read(), open('a.txt').read()", ["site", "a_file", "a_file_2"]),
        ("site = 'a'\nfor site in 'ab':\n    n = open(site + '.txt').read()", []),
        ("f = 'a' + '.txt'\nm = open(f).read()\nf = 'old/' + 'a.txt'\nn = open(f).read()", []),
        ("f = 'a.txt'\nf = os.path.join('old', f)\nn = open(f).read()", ["f"]),
        ("OUT = os.path.join('old', 'a.txt')\nn = open(OUT, 'w').write('x')", []),
    ],
)
def test_one_parameter_stands_for_one_file_that_is_read(study, code, parameters):
    found = study({"s.py": f"import os\n{code}\nprint(n)", "a.txt": "new", "b.txt": "b", "old/a.txt": "old"})
    assert list(found.parameters("s.py")) == parameters
    defaults = {name: each.schema["default"] for name, each in found.parameters("s.py").items() if each.default}
    assert found.evaluate(f"call('s.py', **{defaults})['n']") == found.evaluate("call('s.py')['n']")


def test_a_name_that_the_user_gives_never_means_the_authors_file(study):
    files = {
        "count.py": "n = open('rain.txt').read()\nprint(n)",
        "rain.txt": "theirs",
        "reader.py": "def read(name):\n    return open(name).read() + open('unit.txt').read()",
        "unit.txt": "_mm",
    }
    found = study(files)
    for code in ("call('count.py', rain_file='rain.txt')", "call('reader.read', 'rain.txt')"):
        assert found.evaluate(code).startswith("FileNotFoundError")
    (found.work / "rain.txt").write_text("mine")
    assert found.evaluate("[call('reader.read', 'rain.txt'), call('count.py')['n']]") == ["mine_mm", "theirs"]


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_a_setting_reaches_other_processes(study, method):
    script = f"""
        import multiprocessing, subprocess, sys
        import config
        POWER = 2
        def work(x):
            return config.scale * x ** POWER
        if __name__ == "__main__":
            multiprocessing.set_start_method({method!r})
            with multiprocessing.Pool(1) as pool:
                total = sum(pool.map(work, [1, 2, 3]))
            other = int(subprocess.check_output([sys.executable, "-c", "import config; print(config.scale)"], env={{}}))
    """
    found = study({"pool.py": script, "config.py": "scale = 1\nunit = 'm'"})
    answers = found.evaluate("[call('pool.py', POWER=3), call('pool.py', scale=10), call('pool.py')]")
    assert [(each["total"], each["other"]) for each in answers] == [(36, 1), (140, 10), (14, 1)]
    assert found.evaluate("call('pool.py', work=abs)['total']") == 6
    assert not found.parameters("pool.py").keys() - {"POWER", "scale", "unit", "work"}


def test_a_global_that_other_processes_would_miss_is_not_offered(study):
    script = """
        from multiprocessing import get_context
        POWER = 2
        def work(x):
            return x ** POWER
        def total(xs):
            return sum(get_context("spawn").Pool(1).map(work, xs))
        print(work(1))
    """
    found = study({"pool.py": script})
    assert (list(found.parameters("pool.work")), list(found.parameters("pool.total"))) == (["x", "POWER"], ["xs"])


def test_a_file_that_is_left_open_is_whole_and_a_run_that_makes_nothing_fails(study):
    found = study({"a.py": "n = 1\nif n:\n    out = open('n.txt', 'w')\n    out.write(str(n))"})
    assert found.evaluate("call('a.py', n=7)") == {}
    assert (found.work / "n.txt").read_text() == "7"
    assert "gave no value" in found.evaluate("call('a.py', n=0)")


def test_one_button_of_an_app_is_pressed(study):
    app = "import streamlit as st\nx = abs(3)\nif st.button('Double'):\n  x *= 2\nif st.button('Reset'):\n  x = 0"
    found = study({"app.py": app})
    assert found.evaluate("[call('app.py'), call('app.py', button='Reset')]") == [{"x": 6}, {"x": 0}]


def test_no_figure_is_left_out(study):
    found = study({"a.py": "import matplotlib.pyplot as plt\nfor n in range(25):\n    plt.plot([n])\n    plt.show()"})
    kept = found.evaluate("call('a.py') or len(sys.modules['matplotlib.pyplot'].get_fignums())")
    assert kept + len(list(found.work.glob("*.png"))) == 25


def test_numbers_in_the_only_call_of_its_own_code_are_settings(study):
    script = "class Grid:\n    def __init__(self, rows, step): self.length = rows * step\n"
    script += "def twice(x): return 2 * x\nlength = Grid(10, step=0.5).length + twice(1) + twice(2)\nprint(length)\n"
    found = study({"a.py": script})
    assert list(found.parameters("a.py")) == ["Grid_rows", "Grid_step", "twice"]
    assert found.evaluate("call('a.py', Grid_rows=4)")["length"] == 8
