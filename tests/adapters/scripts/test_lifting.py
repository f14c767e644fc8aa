from support.scripts import notebook

SCRIPT = """
    import math, a_package_that_is_not_installed
    g = 9.81  # gravity, m/s2
    half = g / 2
    table = {}
    table["moon"] = 1.62

    # How far a body falls
    def drop(t):
        return half * t**2

    def period(length):
        return 2 * math.pi * math.sqrt(length / g)

    def weight(mass):
        return mass * table["moon"]

    def summary():
        return sum(heights)

    heights = []
    for t in range(3):
        heights.append(drop(t))
    open("ran.txt", "w").write("yes")
    g = 0
"""


def test_a_function_gets_what_it_needs_and_the_rest_is_not_run(study):
    found = study({"fall.py": SCRIPT})
    assert found.evaluate("[call('fall.drop', 2), call('fall.weight', 10)]") == [19.62, 1.62 * 10]
    assert not list(found.work.iterdir())
    assert found.symbols["fall.drop"].summary == "How far a body falls"


def test_an_import_that_a_flag_chooses_gets_its_flag(study):
    script = "fast = False\nif fast:\n    import cupy as m\nelse:\n    import math as m\n"
    script += "def root(x):\n    return m.sqrt(x)\nfor n in range(3):\n    print(root(n))\n"
    assert study({"a.py": script}).evaluate("call('a.root', 9)") == 3


def test_a_global_is_a_parameter_for_one_call(study):
    found = study({"fall.py": SCRIPT})
    assert found.parameters("fall.period")["g"].schema == {"default": 9.81}
    assert "gravity, m/s2" in found.parameters("fall.period")["g"].description
    other, usual = found.evaluate("[call('fall.period', 1, g=1), call('fall.period', 9.81)]")
    assert round(other, 6) == round(usual, 6) == 6.283185


def test_what_only_the_main_loop_makes_must_be_given(study):
    found = study({"fall.py": SCRIPT})
    assert found.parameters("fall.summary")["heights"].required
    assert found.evaluate("call('fall.summary', heights=[1, 2])") == 3
    assert "Give `heights` as an argument" in found.evaluate("call('fall.summary')")


def test_missing_data_costs_only_the_default(study):
    script = (
        "data = eval(open('/nowhere/data.txt').read())\ndef mean():\n    return sum(data) / len(data)\nprint(mean())"
    )
    found = study({"mean.py": script})
    assert "FileNotFoundError" in found.evaluate("call('mean.mean')")
    assert found.evaluate("call('mean.mean', data=[1, 3])") == 2


def test_state_that_functions_keep_lasts_between_calls(study):
    script = "count = 0\ndef tick(by):\n    global count\n    count += by\n    return count\nprint(tick(1))\ntick(2)"
    assert study({"clock.py": script}).evaluate("[call('clock.tick', 5), call('clock.tick', 5)]") == [5, 10]


def test_a_global_that_only_the_main_block_sets(study):
    script = "def scaled(x):\n    return k * x\nif __name__ == '__main__':\n    k = 3\n    print(scaled(1))"
    assert study({"scale.py": script}).evaluate("call('scale.scaled', 2)") == 6


def test_a_table_that_a_function_fills_is_filled(study):
    script = """
        def fill(into):
            into[0] = 7
        def first(plus):
            return cells[0] + plus
        cells = [0]
        fill(cells)
        print(first(0))
    """
    assert study({"grid.py": script}).evaluate("call('grid.first', 1)") == 8


def test_a_model_is_lifted_from_its_windows(study):
    script = """
        from PyQt5.QtWidgets import *
        from math import *

        class Model:
            def area(self, r):
                return round(pi * r**2, 2)

        class Window(QWidget):
            pass

        if __name__ == "__main__":
            QApplication([]).exec_()
    """
    found = study({"viewer.py": script})
    assert set(found.symbols) == {"viewer.Model", "viewer.Model.area"}
    assert found.evaluate("call('viewer.Model').area(1)") == 3.14
    assert [problem.message for problem in found.problems] == [
        "viewer.py is not run as a whole, because it opens a window."
    ]


def test_an_old_notebook_with_magics_widgets_and_a_broken_cell(study):
    cells = [
        "%matplotlib inline\n!ls\nfrom ipywidgets import interact\nrate = (7\n % 4)",
        "%%bash\nrm -rf x",
        "this is not Python",
        ("markdown", "Then `grow` gives the size after some years."),
        "def grow(years):\n    return 0",
        "@interact(years=(0, 9))\ndef grow(years):\n    %time size = rate ** years\n    return size",
    ]
    found = study({"notes/2 Growth (final).ipynb": notebook(*cells, version=3, kernel="")})
    assert found.evaluate("call('growth_final.grow', 2)") == 9
    assert found.symbols["growth_final.grow"].summary == "Then grow gives the size after some years."


def test_a_notebook_does_not_take_the_name_of_a_library(study):
    found = study({"json.ipynb": notebook("def twice(x):\n    return 2 * x")})
    assert found.evaluate("call('json_notebook.twice', 4)") == 8


def test_a_module_reads_from_the_folder_that_it_assumes(study):
    files = {
        "lib/tables.py": "SIZE = len(open('data/k.txt').read())\ndef k(x):\n  return open('data/%s.txt' % x).read()",
        "lib/use.py": "import tables\ndef shout():\n    return tables.k('k').upper() * tables.SIZE",
        "data/k.txt": "ab",
    }
    assert study(files).evaluate("call('use.shout')") == "ABAB"


def test_what_a_module_writes_beside_itself_lands_in_the_work_folder(study):
    module = """
        import os
        OUT = os.path.join(os.path.dirname(__file__), "out")
        os.makedirs(OUT, exist_ok=True)
        def save(text):
            with open(os.path.join(OUT, "a.txt"), "a") as file:
                return file.write(text)
    """
    found = study({"store.py": module, "use.py": "import store"})
    assert found.evaluate("[call('store.save', 'one'), call('store.save', 'four')]") == [3, 4]
    assert (found.work / "out/a.txt").read_text() == "four"
    assert not (found.context.toolkit.source / "out").exists()


def test_an_ordinary_package_is_left_alone(study):
    files = {"pyproject.toml": '[project]\nname = "neat"', "neat/__init__.py": "def f(x):\n    return x + 1"}
    found = study(files | {"examples/demo.ipynb": notebook("import neat\nn = 1\nneat.f(n)")})
    assert "loose" not in found.config
    assert set(found.symbols) == {"neat.f"}


def test_a_generator_keeps_the_globals_that_it_was_given(study):
    found = study({"fall.py": "g = 10\ndef speeds(n):\n    for t in range(n):\n        yield g * t\nprint(*speeds(2))"})
    assert found.evaluate("list(zip(call('fall.speeds', 3, g=1), call('fall.speeds', 3)))") == [
        [0, 0],
        [1, 10],
        [2, 20],
    ]
