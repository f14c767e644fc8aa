import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolrosella.adapters.programs.learning import learn
from toolrosella.adapters.programs.matching import Mismatch, arguments_of
from toolrosella.adapters.programs.usage import read_usage
from toolrosella.adapters.programs.usage.manual import manual_as_help
from toolrosella.evidence.program import Program

GRID = Program(name="grid", command=["grid"])


def shapes(text, program=GRID):
    return {each.name: (each.flags, each.count, each.required) for each in read_usage(text, program).arguments}


def test_gnu_help():
    text = """Usage: grid [OPTION]... [START] STOP
Count the cells of a grid between two bounds.

Options:
  -c, --count[=NUM]     Count cells of one kind.
  -s, --size=SIZE       The size of a cell,
                        in metres (default: 32).
      --mode {fast,exact}
                        How to count.
  -q, --quiet           Say less.
  -h, --help            Print this help.
"""
    usage = read_usage(text, GRID)
    assert usage.summary == "Count the cells of a grid between two bounds."
    assert shapes(text) == {
        "start": ([], "?", False),
        "stop": ([], 1, True),
        "count": (["--count", "-c"], "?", False),
        "size": (["--size", "-s"], 1, False),
        "mode": (["--mode"], 1, False),
        "quiet": (["--quiet", "-q"], 0, False),
    }
    size, mode = usage.arguments[3:5]
    assert (size.default, size.help) == ("32", "The size of a cell, in metres (default: 32).")
    assert mode.choices == ["fast", "exact"]


def test_terse_usage_with_options_in_the_line():
    assert shapes("usage: grid [-n INT] [--unit=<name>] -o <out.txt> <in.txt> [<more.txt> ...]") == {
        "in_txt": ([], 1, True),
        "more_txt": ([], "*", False),
        "n": (["-n"], 1, False),
        "unit": (["--unit"], 1, False),
        "o": (["-o"], 1, True),
    }


def test_a_synopsis_in_words_gives_way_to_the_usage():
    text = "SYNOPSIS\n  Count cells from a map\nUSAGE\n  grid [opts] map.txt[.gz] > counts.tsv\n"
    assert shapes(text) == {"map_txt": ([], 1, True)}


def test_the_words_of_a_sentence_are_not_arguments():
    text = "Usage: grid [-n INT] maps and folders with maps"
    assert shapes(text) == {"n": (["-n"], 1, False)}
    assert not read_usage(text, GRID).has_synopsis
    assert list(shapes("Usage: grid from to out")) == ["from", "to", "out"]


def test_subcommands_from_a_table_or_from_forms():
    table = "Usage: grid <command> [args]\n\nCommand: fill   fill the cells\n         help   this text\n"
    assert read_usage(table, GRID).subcommands == {"fill": "fill the cells"}
    forms = "Usage:\n  grid fill <value>\n  grid cut <rows> <columns>\n"
    assert list(read_usage(forms, GRID).subcommands) == ["fill", "cut"]
    assert list(shapes(forms, Program(name="grid", command=["grid"], words=["cut"]))) == ["rows", "columns"]


def test_a_man_page():
    page = (
        ".TH GRID 1\n.SH NAME\ngrid \\- count the cells of a grid\n.SH SYNOPSIS\n.B grid\n[\\fIoptions\\fR] <file>\n"
        ".SH OPTIONS\n.TP\n.BI \\-n \\ ROWS\nThe number of rows.\n.TP\n.B \\-v\nSay more.\n"
    )
    assert shapes(manual_as_help(page)) == {"file": ([], 1, True), "n": (["-n"], 1, False), "v": (["-v"], 0, False)}


def test_command_lines_teach_what_the_help_leaves_out_but_sentences_do_not():
    program = Program(name="grid", command=["grid"], arguments=read_usage("Usage: grid <file>", GRID).arguments)
    words = ["-a", "--rows", "3", "in.txt"]
    assert arguments_of(learn(program, words), words) == {"a": True, "rows": 3, "file": "in.txt"}
    assert learn(program, ["counts", "cells", "quickly"]) == program


def test_a_value_that_a_line_gives_to_a_switch_is_never_dropped():
    program = learn(Program(name="grid", command=["grid"]), ["--print"])
    with pytest.raises(Mismatch, match="a value to the switch print"):
        arguments_of(program, ["--print=2"])
    program = learn(program, ["--print=2", "-d1e3"])
    assert arguments_of(program, ["--print=2", "-d1e3"]) == {"print": 2, "d": "1e3"}
    assert arguments_of(program, ["--print"]) == {"print": True}


@settings(max_examples=200, derandomize=True, database=None, deadline=None)
@given(
    st.lists(st.sampled_from(["Usage:", "grid", "-a", "--b=", "<x>", "X", "...", *"[]()|{}, \n\t:", "  "]), max_size=40)
)
def test_any_text_gives_distinct_names(parts):
    names = [argument.name for argument in read_usage("Usage: " + "".join(parts), GRID).arguments]
    assert len(set(names)) == len(names)
    assert all(name.isidentifier() and name.isascii() for name in names)


def test_a_table_that_leaves_out_values_or_shows_defaults_in_their_place():
    text = """USAGE : grid [OPTION] -p <cells.bed> [-v] <in.txt>
  -p, --bed            the regions
  -v                   say more
  -f, --flank [200]    around each
  --least [5]          the lowest depth
"""
    assert shapes(text) == {
        "in_txt": ([], 1, True),
        "bed": (["--bed", "-p"], 1, True),
        "v": (["-v"], 0, False),
        "flank": (["--flank", "-f"], 1, False),
        "least": (["--least"], 1, False),
    }
    assert read_usage(text, GRID).arguments[-1].default == "5"
