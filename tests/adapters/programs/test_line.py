"""No value changes the structure of a command."""

import argparse

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolrosella.adapters.programs.matching import arguments_of
from toolrosella.evidence.program import Argument, Program
from toolrosella.guests.protocol.command_line import words_for
from toolrosella.guests.protocol.failure import Failure

ARGUMENTS = [
    Argument(name="label", flags=["--label"], type="string"),
    Argument(name="key", flags=["-k"], type="string"),
    Argument(name="tags", flags=["--tags"], count="+", type="string"),
    Argument(name="delete", flags=["--delete"], count=0),
    Argument(name="first", required=True, type="string"),
    Argument(name="rest", count="*", type="string"),
]
TEXT = st.one_of(
    st.sampled_from(["--delete", "-k", "--del", "--label=x", "-1", "", " ", "a b", "@list", "$(x)", ";", "-", "=x"]),
    st.text("-ak =1'\"\n", max_size=5),
).filter(lambda text: text != "--")
VALUES = st.fixed_dictionaries(
    {"first": TEXT},
    optional={
        "label": TEXT,
        "key": TEXT,
        "tags": st.lists(TEXT, min_size=1, max_size=3),
        "rest": st.lists(TEXT, min_size=1, max_size=3),
    },
)


def binding(*arguments, **more):
    return Program(name="p", command=["p"], arguments=list(arguments), **more).as_binding()


def words_or_refusal(program, args):
    try:
        return words_for(program, args)
    except Failure as failure:
        assert failure.kind == "InvalidArguments"
        return None


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(VALUES)
def test_argparse_reads_back_exactly_what_was_given(args):
    parser = argparse.ArgumentParser()
    parser.add_argument("--label")
    parser.add_argument("-k", dest="key")
    parser.add_argument("--tags", nargs="+")
    parser.add_argument("--delete", action="store_true")
    parser.add_argument("first")
    parser.add_argument("rest", nargs="*")
    words = words_or_refusal(binding(*ARGUMENTS, standard=True), args)
    if words is None:
        assert any(tag.startswith("-") for tag in args["tags"])
    else:
        absent = {"label": None, "key": None, "tags": None, "rest": [], "delete": False}
        assert vars(parser.parse_args(words)) == absent | args


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(VALUES)
def test_an_unknown_parser_gets_no_value_that_looks_like_an_option(args):
    words = words_or_refusal(binding(*ARGUMENTS), args)
    if words is not None:
        assert arguments_of(Program(name="p", command=["p"], arguments=ARGUMENTS), words) == args


@pytest.mark.parametrize(
    ("argument", "value", "words"),
    [
        (Argument(name="x", flags=["--x"], count="?", joined=True), True, ["9", "--x"]),
        (Argument(name="x", flags=["--x"], count="?", joined=True), 2, ["--x=2", "9"]),
        (Argument(name="x", flags=["-x"], type="number"), -1.5, ["-x", "-1.5", "9"]),
        (Argument(name="x", flags=["-x"], count=2), [1, 2.0], ["-x", "1", "2.0", "9"]),
        (Argument(name="x", flags=["-x"], count=2, type="integer"), [1, 2.0], ["-x", "1", "2", "9"]),
        (Argument(name="x", flags=["-x"], count=0, repeats=True), 2, ["-x", "-x", "9"]),
        (Argument(name="x", flags=["--x"], count=0, opposite="--no-x"), False, ["--no-x", "9"]),
        (Argument(name="x", flags=["--x"], type="truth"), False, ["--x", "", "9"]),
    ],
)
def test_options_are_spelled_as_the_program_reads_them(argument, value, words):
    assert words_for(binding(argument, Argument(name="n", required=True)), {"x": value, "n": 9}) == words


@pytest.mark.parametrize(
    ("argument", "value", "message"),
    [
        (Argument(name="x"), "@more", "as an option"),
        (Argument(name="x"), "a\0b", "zero byte"),
        (Argument(name="x"), "a" * 200_000, "Pass a file"),
        (Argument(name="x"), {"a": 1}, "text or a number"),
        (Argument(name="x", choices=["a"]), "b", "one of a"),
        (Argument(name="x", type="integer"), "1+1", "takes a number"),
        (Argument(name="x", count=2), [1], "takes 2 values"),
    ],
)
def test_what_cannot_be_passed_safely_is_refused(argument, value, message):
    with pytest.raises(Failure, match=message):
        words_for(binding(argument, standard=True, file_prefixes="@"), {"x": value})


def test_a_skipped_positional_is_filled_with_its_default_or_asked_for():
    second = Argument(name="second", count="?")
    assert words_for(binding(Argument(name="first", count="?", default=5), second), {"second": "b"}) == ["5", "b"]
    with pytest.raises(Failure, match="so give that too"):
        words_for(binding(Argument(name="first", count="?"), second), {"second": "b"})
