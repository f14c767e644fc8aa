"""What replies show, and how the rest is reached: parts, operators, iterators, files and figures."""

import decimal
import json

import numpy as np
import pandas as pd
import pint
import pytest
import sympy
from PIL import Image
from support.pipes import kind
from support.values import FRAME, SAMPLES, argument_for, assert_same

from toolrosella.guests.python.iterators import Tapes
from toolrosella.guests.python.values import Decoder
from toolrosella.guests.python.values.viewing import shown


def view(value):
    return shown(value, "H", Tapes())


@pytest.mark.parametrize(
    ("value", "result", "is_exact"),
    [
        ({"a": [1, 2.5, None]}, {"a": [1, 2.5, None]}, True),
        ((1, float("nan"), -float("inf")), [1, "NaN", "-Infinity"], False),
        ("NaN", "NaN", False),
        (2**70, 2**70, False),
        ({1: np.float32(0.5), (2, 3): np.array([[1]])}, {"1": 0.5, "(2, 3)": [[1]]}, False),
        ([sympy.Integer(14), sympy.Rational(1, 4), sympy.oo], [14, 0.25, "Infinity"], False),
        (SAMPLES["decimal"], 1.1, False),
        (SAMPLES["masked"], [1.0, None], False),
        (SAMPLES["records"], [{"a": 1, "b": 2.0}], False),
        (SAMPLES["timestamp"], ["2020-01-01T00:00:00.000000001-05:00", "P1DT0H0M0.000000002S", None], False),
        (np.array(["2020-01-02", "NaT"], "datetime64[D]"), ["2020-01-02", None], False),
    ],
)
def test_numbers_text_times_and_small_collections_are_plain(value, result, is_exact):
    assert view(value) == (result, is_exact, True, None)


@pytest.mark.parametrize(
    ("value", "content"),
    [
        (1 - 2j, {"real": 1.0, "imag": -2.0}),
        ({3, 1, 20}, [1, 3, 20]),
        ({1: "a", "1": "b"}, [[1, "a"], ["1", "b"]]),
        (sympy.sqrt(2), "sqrt(2)"),
        (decimal.Decimal("1e-400"), "1E-400"),
        (10**400, "1" + "0" * 400),
        (b"\xff\0", "/wA="),
        (pint.Quantity(np.array([1.5]), "km"), {"value": [1.5], "unit": "kilometer"}),
        (pd.Series([1.5], ["a"]), {"index": ["a"], "data": [1.5]}),
        (FRAME.iloc[1:2, :3], {"columns": ["id", "dose", "count"], "index": [20], "data": [["NA", "NaN", None]]}),
    ],
    ids=lambda value: type(value).__name__,
)
def test_anything_else_comes_with_its_handle_and_type(value, content):
    result = view(value).result
    assert (result["handle"], result["type"], result["value"]) == ("H", type(value).__name__, content)
    assert "truncated" not in result


LARGE = {
    "text": "x" * 20_000,
    "list": list(range(10**5)),
    "nested": [[["word"] * 30] * 30] * 30,
    "dict": dict.fromkeys(range(10**4), "value"),
    "long keys": {str(number) * 100: 1 for number in range(1000)},
    "array": np.ones((50,) * 4),
    "frame": pd.DataFrame(np.full((500, 500), 1 / 3)),
    "range": range(10**12),
    "number": 7**50_000,
}


@pytest.mark.parametrize("name", LARGE)
def test_a_large_value_gets_a_marked_preview(name):
    result = view(LARGE[name]).result
    assert result["truncated"] is True
    assert result["value"]
    assert len(json.dumps(result)) < 5000


def test_an_object_shows_its_data_without_being_set_to_work(worker):
    reply = worker.call("Tank", {"volume": 2})
    assert reply["result"]["value"] == {"volume": 2, "label": "tank", "level": 0.0}
    assert reply["result"]["attributes"] == ["survey"]
    assert worker.inspect(reply["handle"], "level")["result"] == 0.0


def test_a_number_that_the_library_writes_differently_says_so(worker):
    reply = worker.call("Angle", {"args": [0.5]})
    assert (reply["result"], reply["about"]) == (0.5, "Angle 28.6 deg. An angle in radians.")
    assert "about" not in worker.call("echo", {"value": 0.5})
    assert worker.call("echo", {"value": {"$kind": "fraction", "value": "3/8"}})["about"] == "Fraction 3/8."
    stored = worker.operate("setattr", worker.call("Mount")["handle"], "tilt", 1)
    assert (stored["result"], stored["about"]) == (None, "tilt is now the Angle 57.3 deg. An angle in radians.")


def test_the_preview_of_a_long_vector_has_its_extremes():
    values = np.zeros(50_000)
    values[[30_000, 40_000]] = 7.5, -2
    preview = view(values).result
    assert (preview["max"], preview["min"]) == ({"at": 30_000, "value": 7.5}, {"at": 40_000, "value": -2})
    assert view(values.reshape(5, -1)).result["max"] == {"at": [3, 0], "value": 7.5}
    values[0] = np.nan
    assert "max" not in view(values).result


def test_a_proxy_shows_the_attributes_that_it_hands_out():
    class Estimate:
        def __init__(self):
            self.slope = 2.0

    class Labelled:
        def __init__(self):
            self._estimate = Estimate()

        def __getattr__(self, name):
            return {"x": getattr(self._estimate, name)}

    assert view(Labelled()).result["value"] == {"slope": {"x": 2.0}}


def test_a_failure_with_formulas_as_keys_says_that_keys_stay_text(worker):
    assert "keys stay text" in worker.call("total", {"values": {"y(0)": 1}})["error"]["message"]


def test_a_named_tuple_is_a_list_with_its_fields(worker):
    reply = worker.call("fit")
    assert (reply["result"], reply["fields"]) == ([2.0, 1.0], ["slope", "intercept"])
    assert worker.inspect(reply["handle"], "slope")["result"] == 2.0


@pytest.mark.parametrize(
    ("value", "path", "result"),
    [
        ([[1, 2], [3, 4]], "[0][-1]", 2),
        (list(range(9)), "[2:5]", [2, 3, 4]),
        ({"a]b": {"_c": 1}}, "['a]b']['_c']", 1),
        ({"a": {"b": 1}}, "a.b", 1),
        ({"a": 1, "b": 2}, "[1:]", {"b": 2}),
        (kind("set", [30, 4]), "[0]", 4),
        (kind("array", [[1, 2], [3, 4]]), "[..., 1]", [2, 4]),
        (kind("array", [[1, 2], [3, 4]]), "T[::-1, [0]]", [[2], [1]]),
        (kind("table", {"n": [1, 2]}, index=["age", "sex"]), "loc['age', 'n']", 1),
    ],
)
def test_a_path_reads_a_part(worker, value, path, result):
    assert worker.inspect(value, path)["result"] == result
    assert worker.call("echo", {"value": kind("part", value, path=path)})["result"] == result


def test_a_wrong_path_names_what_there_is(worker):
    tank = worker.call("Tank", {"volume": 2})["handle"]
    assert "Did you mean volume?" in worker.inspect(tank, "volum")["error"]["message"]
    assert "iloc" in worker.inspect(kind("series", {"age": 1}), "[0]")["error"]["message"]


def test_operators_work_on_handles_and_values(worker):
    mask = worker.operate("gt", kind("array", [1, 5]), 2)
    assert worker.operate("getitem", kind("array", [10, 20]), mask["handle"])["result"] == [20]
    tank = worker.call("Tank", {"volume": 2})["handle"]
    worker.operate("setattr", tank, "volume", 12)
    assert worker.operate("call", tank, 4)["result"] == 3
    assert worker.operate("len", {"a": 1})["result"] == 1
    assert "truediv" in worker.operate("div", 1, 2)["error"]["message"]


def test_a_new_value_takes_the_kind_of_the_attributes_present_one(worker):
    tank = worker.call("Tank", {"volume": kind("quantity", "2 l")})["handle"]
    for name in ("volume", "label"):
        worker.operate("setattr", tank, name, "5 m**3")
    assert [worker.inspect(tank, path)["result"] for path in ("volume.magnitude", "label")] == [5, "5 m**3"]


def test_an_endless_generator_is_previewed_and_indexed(worker):
    reply = worker.call("squares")
    assert (reply["result"]["truncated"], reply["result"]["value"][:3]) == (True, [0, 1, 4])
    paths = ("[500]", "[1:3]", "[500]")
    assert [worker.inspect(reply["handle"], path)["result"] for path in paths] == [250_000, [1, 4], 250_000]
    assert worker.inspect(reply["handle"], "[-1]")["error"]["type"] == "LimitExceeded"
    worker.ask(op="release", handles=[reply["handle"]])


def test_looking_at_an_iterator_does_not_use_it_up(worker):
    squares = worker.call("squares", {"count": 4})["handle"]
    assert worker.inspect(squares, "[-1]")["result"] == 9
    assert [worker.call("consume", {"items": squares})["result"] for _ in range(2)] == [14, 14]
    assert [worker.operate("next", squares)["result"] for _ in range(2)] == [0, 1]
    assert worker.operate("list", squares)["result"] == [4, 9]


def test_an_iterator_too_long_to_keep_is_streamed_once_and_then_says_so(worker):
    squares = worker.call("squares", {"count": 100_100})["handle"]
    assert worker.call("consume", {"items": squares})["result"] == sum(number**2 for number in range(100_100))
    assert worker.call("consume", {"items": squares})["error"]["type"] == "IteratorUsed"


def test_a_generators_failure_is_not_taken_for_its_end(worker):
    assert worker.call("breaking", {"after": 0})["error"]["type"] == "ValueError"
    reply = worker.call("breaking", {"after": 2})
    assert "fails after 2 items" in reply["warnings"][0]
    assert worker.operate("list", reply["handle"])["error"]["type"] == "ValueError"


def test_a_generator_that_reuses_its_item_shows_each_state(worker):
    assert worker.call("states")["result"]["value"] == [[1], [2], [3]]


def test_a_generator_of_objects_is_not_run_past_the_item_asked_for(worker):
    assert worker.inspect(worker.call("filling")["handle"], "[2].level")["result"] == 3


@pytest.fixture(scope="module")
def doses(worker):
    (worker.folder / "doses.csv").write_text("id;Day;dose;n\n007;2020-01-01;1,5;1\n010;2020-01-02;;2\n")
    return "doses.csv"


def test_a_table_file_becomes_what_the_parameter_takes(worker, doses):
    table = worker.call("echo", {"value": doses}, takes={"value": ["array", "table"]})["result"]
    assert table["value"]["data"] == [["007", "2020-01-01", 1.5, 1], ["010", "2020-01-02", "NaN", 2]]
    series = worker.call("echo", {"value": kind("series", doses, column="dose", index="day")})["result"]
    assert series["value"] == {"index": ["2020-01-01T00:00:00", "2020-01-02T00:00:00"], "data": [1.5, "NaN"]}
    assert worker.call("echo", {"value": kind("array", doses, column=["n", 2])})["result"] == [[1, 1.5], [2, "NaN"]]
    assert worker.call("echo", {"value": doses}, takes={"value": ["path", "table"]})["result"] == doses


def test_a_table_that_does_not_fit_names_its_columns(worker, doses):
    for form in ("array", "series"):
        assert "id" in worker.call("echo", {"value": doses}, takes={"value": [form]})["error"]["message"]


def test_records_are_a_table_too(worker):
    records = [{"day": "2020-01-01", "n": 1}, {"day": "2020-01-02", "n": None}]
    assert worker.call("echo", {"value": kind("array", records, column="n")})["result"] == [1, "NaN"]
    series = worker.call("echo", {"value": kind("series", records, column="n", index="day")})["handle"]
    assert worker.inspect(series, "index.day")["result"] == [1, 2]


def test_save_writes_the_whole_value(worker, tmp_path):
    numbers = kind("array", list(range(20_000)))
    for name in ("n.npy", "n.json", "out/n.csv", "n.txt"):
        assert worker.inspect(numbers, save=name)["files"] == [str(worker.folder / name)]
    assert (
        np.load(worker.folder / "n.npy").tolist()
        == json.loads((worker.folder / "n.json").read_text())
        == numbers["value"]
    )
    assert pd.read_csv(worker.folder / "out/n.csv")["value"].tolist() == numbers["value"]
    assert np.loadtxt(worker.folder / "n.txt").tolist() == numbers["value"]
    worker.inspect(argument_for(FRAME.iloc[:2, :5], tmp_path), save="frame.csv")
    header, first, second = (worker.folder / "frame.csv").read_text().splitlines()
    assert header == "subject,id,dose,count,arm,seen"
    assert first.startswith("10,007,1.5,1,b,2024-03-30T22:00:00")
    assert second.startswith("20,NA,,,a,")


def test_a_format_that_cannot_hold_the_value_leaves_no_file(worker):
    assert ".json" in worker.inspect([1], save="n.fits")["error"]["message"]
    assert not list(worker.folder.glob("*n.fits"))


@pytest.mark.parametrize("name", ["long frame", "long array", "series", "ordered"])
def test_an_export_is_an_argument_for_another_worker(worker, name, tmp_path):
    handle = worker.call("echo", {"value": argument_for(SAMPLES[name], tmp_path)})["handle"]
    exported = worker.ask(op="export", value=handle, folder=str(worker.folder / name))["value"]
    assert_same(Decoder().decode(exported), SAMPLES[name])


def test_an_object_is_not_exported(worker):
    tank = worker.call("Tank", {"volume": 2})["handle"]
    assert worker.ask(op="export", value=tank, folder=str(worker.folder))["error"]["type"] == "NotTransferable"


def test_each_drawing_is_a_new_picture_and_can_be_changed_or_saved_later(worker):
    first, second = worker.call("draw", {"values": [1, 2]}), worker.call("draw", {"values": [2, 1], "close": True})
    assert [Image.open(reply["files"][0]).format for reply in (first, second)] == ["PNG", "PNG"]
    assert worker.operate("len", kind("part", second["handle"], path="lines")) == {"result": 1}
    assert len(worker.operate("call", kind("part", first["handle"], path="set_title"), "Flow")["files"]) == 1
    assert worker.inspect(first["handle"], "figure", save="flow.svg")["files"] == [str(worker.folder / "flow.svg")]
    assert "Flow" in (worker.folder / "flow.svg").read_text()


def test_a_library_can_save_what_it_drew_in_an_earlier_call(worker):
    worker.call("draw", {"values": [1, 2]})
    worker.call("save_drawing", {"name": "late.png"})
    assert np.asarray(Image.open(worker.folder / "late.png")).std() > 0


def test_a_caller_who_uses_pyplot_keeps_one_figure_until_it_is_saved(worker):
    assert "files" not in worker.call("matplotlib.pyplot.figure")
    axes = [worker.call("draw", {"values": [1, number]})["handle"] for number in (2, 3)]
    worker.call("matplotlib.pyplot.savefig", {"args": ["both.png"]})
    axes.append(worker.call("draw", {"values": [1, 4]})["handle"])
    assert [worker.operate("len", kind("part", each, path="lines"))["result"] for each in axes] == [2, 2, 1]


def test_a_large_image_comes_with_a_preview(worker):
    np.save(worker.folder / "noise.npy", np.random.default_rng(0).integers(0, 255, (600, 600, 3), "uint8"))
    whole, preview = worker.call("echo", {"value": kind("image", kind("array", "noise.npy"))})["files"]
    assert (Image.open(whole).size, preview) == ((600, 600), whole.replace(".png", "-preview.jpg"))
