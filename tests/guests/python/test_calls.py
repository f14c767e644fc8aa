"""Calls, their arguments and their failures, through the worker's own pipes."""

import json

import pytest
from support.pipes import PipedWorker, kind

from toolrosella.guests.protocol.readings import first_reading


@pytest.mark.parametrize(
    ("args", "result"),
    [
        ({"first": 1}, [1, 2, [], False, {}]),
        ({"first": 1, "rest": [3, 4]}, [1, 2, [3, 4], False, {}]),
        ({"first": 1, "args": [3]}, [1, 2, [3], False, {}]),
        ({"flag": True, "first": 1, "colour": "red"}, [1, 2, [], True, {"colour": "red"}]),
    ],
)
def test_arguments_go_by_their_own_names(worker, args, result):
    assert worker.call("gather", args) == {"result": result}


def test_compiled_functions_take_names_or_args(worker):
    assert worker.call("numpy.add", {"x1": [1, 2], "x2": 10})["result"] == [11, 12]
    assert worker.call("numpy.add", {"args": [[1, 2], 10]})["result"] == [11, 12]
    assert worker.call("numpy.zeros", {"shape": 2, "dtype": "int8"})["result"] == [0, 0]


def test_self_is_a_handle_or_the_constructors_arguments(worker):
    tank = worker.call("Tank.fill", {"self": {"volume": 8}, "amount": 2})["self"]
    worker.call("Tank.fill", {"self": tank, "amount": 1, "times": 3})
    assert worker.inspect(tank, "level") == {"result": 5.0}
    assert worker.call("Tank.__call__", {"self": tank, "height": 2}) == {"result": 4.0}
    assert worker.call("Tank.level", {"self": tank}) == {"result": 5.0}
    assert worker.call("Tank.cube", {"side": 2})["result"]["value"]["volume"] == 8


def test_a_subclass_may_order_its_parameters_otherwise(worker):
    cistern = worker.call("Cistern", {"volume": 1})["handle"]
    worker.call("Tank.fill", {"self": cistern, "amount": 2, "times": 3})
    assert worker.inspect(cistern, "level")["result"] == 203


@pytest.mark.parametrize(
    ("value", "takes", "made"),
    [
        ([1, 2], [], "list"),
        ([1, 2], ["array", "list"], "list"),
        ([1, 2], ["float", "array"], "ndarray"),
        ([1, 2], ["tuple", "array"], "tuple"),
        ([1, 2], ["series", "array"], "ndarray"),
        ([0.5, 1], ["float", "complex", "array"], "ndarray"),
        ([1, 2], ["series"], "Series"),
        ([{"a": 1}], ["array", "table"], "DataFrame"),
        ({"a": [1]}, ["table"], "DataFrame"),
        (["2020-01-01T00:00"], ["times"], "DatetimeIndex"),
        ([[1], [2, 3]], ["array"], "list"),
        ("2020-01-01", ["datetime"], "datetime"),
        ("2020-01-01", ["datetime", "datetime:pandas"], "Timestamp"),
        ("2020-01-01", ["datetime", "str"], "str"),
        ("2020-01-01", ["class:specimens.Epoch"], "Epoch"),
        (kind("datetime", "2020-01-01"), ["class:specimens.Epoch"], "Epoch"),
        ("5 km", ["quantity"], "Quantity"),
        (["5 km", "6 km"], ["quantity"], "Quantity"),
        ("liquid", ["enum:specimens.Phase"], "Phase"),
        (2, ["enum:specimens.Phase"], "Phase"),
        ({"volume": 1}, ["class:specimens.Tank"], "Tank"),
        ({"depth": 1}, ["class:specimens.Tank"], "dict"),
        ("a name", ["class:specimens.Tank"], "str"),
        ("NaN", [], "float"),
        ("NaN", ["str"], "str"),
        ("lambda x: x", ["function"], "str"),
        ("specimens.echo", ["symbol"], "str"),
    ],
)
def test_json_becomes_what_the_parameter_takes(worker, value, takes, made):
    assert worker.call("kind_of", {"value": value}, takes={"value": takes})["result"] == made


def test_whole_numbers_make_floats_where_only_floats_were_seen(worker):
    def dtype(takes):
        return worker.inspect(worker.call("echo", {"value": [1]}, takes={"value": takes})["handle"], "dtype.name")

    assert dtype(["array", "array:float"])["result"] == "float64"
    assert dtype(["array", "array:float", "array:int"])["result"] == "int64"


@pytest.mark.parametrize(
    ("seen", "members", "more"),
    [
        (["torch", "tensor-float64"], {"$kind": "array", "value": [1], "dtype": "float64"}, {}),
        (["jax", "tensor-float32"], {"$kind": "array", "value": [1], "dtype": "float32"}, {"library": "jax"}),
        (["tensorflow", "tensor-float32", "tensor-other"], [1], {"library": "tensorflow"}),
        (["torch"], [1], {}),
    ],
)
def test_a_list_is_read_as_a_tensor_of_the_library_and_precision_seen(seen, members, more):
    takes = ["array", *(f"array:{each}" for each in seen)]
    assert first_reading([1], takes) == {"$kind": "tensor", "value": members, **more}


def test_items_and_keys_are_converted_too(worker):
    edges = worker.call("echo", {"value": [[1, 2]]}, takes={"value": ["list", "list:tuple"]})["handle"]
    weights = worker.call("echo", {"value": {"1": 2}}, takes={"value": ["dict", "dict:int"]})["handle"]
    assert [worker.operate("repr", each)["result"] for each in (edges, weights)] == ["[(1, 2)]", "{1: 2}"]


def test_paths_become_files(worker):
    (worker.folder / "notes.txt").write_bytes("caf\xe9\r\nbar".encode("utf-16"))
    assert worker.call("first_line", {"file": "notes.txt"}, takes={"file": ["file"]})["result"] == "caf\xe9\n"
    assert worker.call("echo", {"value": kind("text", "notes.txt")})["result"] == "caf\xe9\nbar"
    assert worker.call("suffix", {"path": "notes.txt"}) == {"result": ".txt"}
    worker.call("greet", {"file": "greeting.txt"}, takes={"file": ["file:w"]})
    assert (worker.folder / "greeting.txt").read_text() == "hello"


def test_a_rejected_argument_is_told_how_else_to_write_it(worker):
    assert json.dumps(kind("array", [1, 2])) in worker.call("total", {"values": [1, 2]})["error"]["message"]
    failed = worker.call("count_symbols", {"formula": "H H O"}, takes={"formula": ["class:specimens.Formula"]})
    spelled = kind("object", "H H O", **{"class": "specimens.Formula"})
    assert json.dumps(spelled) in failed["error"]["message"]
    assert worker.call("count_symbols", {"formula": spelled})["result"] == 3


def test_a_failed_call_is_never_repeated(worker):
    log = worker.call("echo", {"value": []}, keep=True)["handle"]
    assert worker.call("note_and_fail", {"log": log, "values": [1]})["error"]["type"] == "ValueError"
    assert worker.inspect(log)["result"] == [[1]]


def test_data_that_is_changed_in_place_is_shown(worker):
    assert worker.call("double", {"values": [1, 2]}, takes={"values": ["array"]})["changed"] == {"values": [2, 4]}
    assert "changed" not in worker.call("double", {"values": [0]})
    handle = worker.call("double", {"values": list(range(9000))})["handle"]
    assert worker.inspect(handle, "['values'][-1]")["result"] == 17998


@pytest.mark.parametrize(
    ("target", "args", "error", "words"),
    [
        ("fail", {}, "ValueError", "the pressure must be positive (in fail, specimens/__init__.py line"),
        ("leave", {}, "SystemExit", "exit(3)"),
        ("ask", {}, "EOFError", "keyboard input"),
        ("ecko", {}, "UnknownPath", "Did you mean echo?"),
        ("echo", {"valeu": 1}, "InvalidArguments", "Did you mean value?"),
        ("echo", {"value": "obj_" + "1" * 32}, "UnknownHandle", "Make it again"),
        ("echo", {"value": kind("aray", [])}, "InvalidArguments", "Did you mean array?"),
        ("echo", {"value": kind("array", [], colum="a")}, "InvalidArguments", "Did you mean column?"),
        ("echo", {"value": kind("datetime", "today")}, "InvalidArguments", "value: 'today' is not a valid datetime"),
        ("echo", {"value": kind("quantity", 5)}, "InvalidArguments", '"unit"'),
        ("echo", {"value": kind("text", 0)}, "InvalidArguments", "not a valid text"),
        ("apply", {"function": "lambda x: x", "value": 1}, "TypeError", '"$kind": "function"'),
        ("Tank.fill", {"amount": 1}, "InvalidArguments", "Give `self`"),
        ("Tank.fill", {"self": {"size": 1}, "amount": 1}, "InvalidArguments", "self, as the arguments of Tank"),
    ],
)
def test_a_failure_says_how_to_mend_the_call(worker, target, args, error, words):
    found = worker.call(target, args)["error"]
    assert (found["type"], words in found["message"]) == (error, True), found


def test_a_wrong_member_lists_the_right_ones(worker):
    error = worker.call("echo", {"value": "gas"}, takes={"value": ["enum:specimens.Phase"]})["error"]
    assert "SOLID, LIQUID" in error["message"]


def test_each_call_reports_its_own_warnings(worker):
    assert [worker.call("warn").get("warnings") for _ in range(2)] == [["RuntimeWarning: out of range"]] * 2
    assert "warnings" not in worker.call("fit")


def test_what_c_prints_is_flushed_before_the_answer(worker):
    worker.call("print_from_c")
    assert worker.printed().endswith("from C")


def test_describe_finds_the_defining_class(worker):
    found = worker.ask(op="describe", target="specimens.Cistern.__call__")
    assert (found["identity"], found["kind"]) == ("specimens.Tank.__call__", "method")
    assert [(each["name"], each["required"]) for each in found["parameters"]] == [("self", True), ("height", True)]


def test_a_released_handle_names_nothing(worker):
    handle = worker.call("Tank", {"volume": 1})["handle"]
    worker.ask(op="release", handles=[handle])
    assert worker.inspect(handle)["error"]["type"] == "UnknownHandle"


def test_a_reset_gives_a_clean_state_and_outlives_a_crash(tmp_path):
    settings = kind("symbol", "specimens.SETTINGS")
    with PipedWorker(tmp_path, replay=True) as worker:
        assert worker.greeting == {"ready": True, "resets": True}
        worker.operate("setitem", settings, "digits", 9)
        draws = [worker.call("random.random")["result"]]
        assert worker.ask(op="reset") == {}
        assert worker.inspect(settings, "digits")["result"] == 3
        draws.append(worker.call("random.random")["result"])
        assert draws[0] != draws[1]
        assert "SIGKILL" in worker.call("crash")["error"]["message"]
        assert worker.call("Tank.fill", {"self": {"volume": 1}, "amount": 2}, witness=True)["effects"]["mutates"]
    assert worker.process.returncode == 0


def test_a_method_that_only_the_object_has_is_looked_up_on_it(worker):
    assert worker.ask(op="describe", target="specimens.Gauge.fill")["kind"] == "method"
    gauge = worker.call("Gauge.fill", {"self": {}, "amount": 2})["self"]
    assert worker.inspect(gauge, "level")["result"] == 2
    assert "no 'drain'" in worker.call("Gauge.drain", {"self": gauge})["error"]["message"]
    assert worker.ask(op="describe", target="specimens.Tank.drain")["error"]["type"] == "UnknownPath"


def test_a_descriptor_that_serves_the_class_needs_no_self(worker):
    assert not worker.ask(op="describe", target="specimens.Barrel.read")["parameters"][0]["required"]
    assert worker.call("Barrel.read", {"text": "3"})["result"]["value"]["volume"] == 3


def test_a_class_that_was_chosen_for_a_list_is_named(worker):
    reply = worker.call("echo", {"value": [[1, 2]]}, takes={"value": ["class:specimens.RoadGraph"]})
    assert reply["result"]["value"] == {"edges": [[1, 2]]}
    assert "specimens.RoadGraph" in reply["warnings"][0]


def test_an_array_of_quantities_does_not_lose_their_units(worker):
    found = worker.call("echo", {"value": [kind("quantity", "5 km")]}, takes={"value": ["array"]})
    assert found["result"]["value"][0]["value"] == {"value": 5, "unit": "kilometer"}


def test_a_decorators_own_parameter_names_do_not_clash(worker):
    assert worker.call("slope", {"y": 6, "x": 2}) == {"result": 3}


def test_a_failure_names_the_argument_of_an_unknown_form(worker):
    error = worker.call("ratio", {"top": "fast", "bottom": 2}, takes={"top": ["float"], "bottom": ["float"]})["error"]
    assert error["message"].endswith("The parameter 'top' was given 'fast', and is known to take float.")
