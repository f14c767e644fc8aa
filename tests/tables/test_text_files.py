"""Delimited text as people save it gives the clean file's values, or a refusal that names the doubt."""

import csv
import gzip
import io
from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from toolrosella.tables import TableError

CLEAN = "id,city,country,dose,n\n007,Zürich,CH,1.5,3\n012,Windhoek,NA,1234.25,\n100,São Paulo,BR,-0.125,7\n"
VALUES = {
    "id": ["007", "012", "100"],
    "city": ["Zürich", "Windhoek", "São Paulo"],
    "country": ["CH", "NA", "BR"],
    "dose": [1.5, 1234.25, -0.125],
    "n": [3, None, 7],
}
HEAD, *ROWS = CLEAN.splitlines(keepends=True)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 with no mark": CLEAN.encode("utf-16-be"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "dos end": CLEAN + "\x1a",
    "from a chat": f"```csv\n{CLEAN}```\n",
    "wide digits": CLEAN.replace("1.5", "\uff11\uff0e\uff15"),
    "gzip": gzip.compress(CLEAN.encode()),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": EUROPEAN,
    "thousands with dots": EUROPEAN.replace("1234", "1.234"),
    "thousands with spaces": EUROPEAN.replace("1234", "1\u202f234"),
    "thousands with commas": CLEAN.replace("1234.25", '"1,234.25"'),
    "typeset minus": CLEAN.replace("-", "\u2212"),
    "fortran exponent": CLEAN.replace("1.5", "0.15D+01"),
    "declared separator": "sep=;\n" + EUROPEAN,
    "padded": CLEAN.replace(",", " , "),
    "all quoted": "".join(",".join(f'"{c}"' for c in line.split(",")) + "\n" for line in CLEAN.splitlines()),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "margin": "".join("," + line for line in [HEAD, *ROWS]),
    "blank rows": "\n\n" + HEAD + "\n" + ROWS[0] + ",,,,\n" + "".join(ROWS[1:]) + "\n\n",
    "title": "Dose study\n" + CLEAN,
    "title with a comma": "Dose study, spring 2024\n\n" + CLEAN,
    "title from a spreadsheet": "Dose study;;;;\nSite:;Oslo;;;\n;;;;\n" + EUROPEAN,
    "comments": "# made by, and for, the lab\n" + HEAD + ROWS[0] + "# second day\n" + "".join(ROWS[1:]),
    "units": HEAD + ",,,[mg],[1]\n" + "".join(ROWS),
    "bare units": HEAD + ",,,mg/kg,%\n" + "".join(ROWS),
    "header again": HEAD + ROWS[0] + HEAD + "".join(ROWS[1:]),
    "footnote": CLEAN + "\nSource: the lab\n",
    "missing as NA": CLEAN.replace("25,\n", "25,NA\n"),
    "missing as #N/A": CLEAN.replace("25,\n", "25,#N/A\n"),
    "ids as formulas": CLEAN.replace("007", '="007"'),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_reads_like_the_clean_one(read, way):
    table = read(SAVED[way])
    assert table.values == VALUES
    assert table.summary["columns"] == {
        "id": "text",
        "city": "text",
        "country": "text",
        "dose": "float64",
        "n": "int64",
    }
    assert (table.summary["rows"], table.summary["missing"]) == (3, {"n": 1})


@pytest.mark.parametrize(
    ("content", "values"),
    [
        ("1,2.5\n3,4.5\n", {"0": [1, 3], "1": [2.5, 4.5]}),
        ("CCO,0.44\nCN,0.5\n", {"0": ["CCO", "CN"], "1": [0.44, 0.5]}),
        ("1.5\n2.5\n", {"0": [1.5, 2.5]}),
        ("x\n1,5\n2,25\n", {"x": [1.5, 2.25]}),
        ('x\n1.5\n""\n2.5\n', {"x": [1.5, None, 2.5]}),
        ("name\nAda Lovelace\nAlan Turing\n", {"name": ["Ada Lovelace", "Alan Turing"]}),
        ("T00 T01  52.5\nT00 T03  32.6\n", {"0": ["T00", "T00"], "1": ["T01", "T03"], "2": [52.5, 32.6]}),
        ("# t y\n1.0e+00 2.0e+00\n3.0e+00 4.0e+00\n", {"t": [1.0, 3.0], "y": [2.0, 4.0]}),
        (",v\na,1.5\nb,2.5\n", {"Unnamed: 0": ["a", "b"], "v": [1.5, 2.5]}),
        ('"a"\t"b"\n"r1"\t1\t2\n"r2"\t3\t4\n', {"Unnamed: 0": ["r1", "r2"], "a": [1, 3], "b": [2, 4]}),
        ("0,1\n0.5,1.5\n2.5,3.5\n", {"0": [0.5, 2.5], "1": [1.5, 3.5]}),
        ("land,2019,2020\nNO,1.5,2\nSE,3.5,4\n", {"land": ["NO", "SE"], "2019": [1.5, 3.5], "2020": [2, 4]}),
        ("Site,Oslo\nYear,2024\n\nt,y\n1,2.5\n2,3.5\n", {"t": [1, 2], "y": [2.5, 3.5]}),
        ("Run 5,\nt,y\n1,2.5\n2,3.5\n", {"t": [1, 2], "y": [2.5, 3.5]}),
        ("Run 5\n\nmass\n1.5\n  \n2.5\n", {"mass": [1.5, 2.5]}),
        ("t,y\n-,-\n1,2.5\n2,3.5\n", {"t": [1, 2], "y": [2.5, 3.5]}),
        ("a,a\n1,2\n", {"a": [1], "a.1": [2]}),
        ("a,b\n", {"a": [], "b": []}),
        ('t,n\n"one, ""two""\nthree",1\n5" disk,2\n', {"t": ['one, "two"\nthree', '5" disk'], "n": [1, 2]}),
        ('t\tn\n"Hi" she said\t1\nno\t2\n', {"t": ['"Hi" she said', "no"], "n": [1, 2]}),
        ("ok,n\nTRUE,1\nfalse,2\nNA,3\n", {"ok": [True, False, None], "n": [1, 2, 3]}),
        ("id,n\n12345678901234567890,9007199254740993\n", {"id": ["12345678901234567890"], "n": [9007199254740993]}),
        ("c,n\n#fff,1\n#000,2\n", {"c": ["#fff", "#000"], "n": [1, 2]}),
        ("x,y\n1.234,inf\n2.345,-Inf\n", {"x": [1.234, 2.345], "y": [float("inf"), -float("inf")]}),
        ("x;y\n1.234;0,5\n2.345;1,5\n", {"x": [1234, 2345], "y": [0.5, 1.5]}),
    ],
)
def test_layouts(read, content, values):
    assert read(content, "data.txt").values == values


@pytest.mark.parametrize(
    ("content", "named", "option", "column"),
    [
        ("x;y\n1.234;1\n2.345;2\n", '"1.234" on line 2', {"decimal": ","}, [1234, 2345]),
        ('x,y\n"1,234",1\n"2,345",2\n', '"1,234" on line 2', {"decimal": ","}, [1.234, 2.345]),
        ("x,y\n1.5,1\n<0.1,2\n2.5,3\n", 'line 3 has "<0.1"', {"missing": ["<0.1"]}, [1.5, None, 2.5]),
        ("x,y\n1,1\n2,2\nX,3\n", 'line 4 has "X"', {"types": {"x": "text"}}, ["1", "2", "X"]),
        ("x,y\nlow,0\n1.5,1\n2.5,2\n", 'line 2 has "low"', {"skip": [2]}, [1.5, 2.5]),
        ("x,y\n1,2\n3,4,5\n6,7\n", "Line 3 has 3 fields", {"skip": [3]}, [1, 6]),
        ("x,y,z\n1,2,3\n4,5,6\n7,8\n", "Line 4 has 2 fields", {"skip": [4]}, [1, 4]),
        ("x,0.5,6\nabc,1.5,2\ndef,2.5,3\n", "names of the columns, or data", {"header": True}, ["abc", "def"]),
        ("x,y;z\na,b;c\n", "could separate", {"separator": ","}, ["a"]),
        ("x,y\nЛипицы,1\n".encode("cp1251"), "Line 2 is not UTF-8", {"encoding": "cp1251"}, ["Липицы"]),
        ("x,y\nŁódź,1\n".encode("cp1250"), "Line 2 is not UTF-8", {"encoding": "cp1250"}, ["Łódź"]),
    ],
)
def test_a_doubt_is_named_and_an_option_settles_it(read, content, named, option, column):
    with pytest.raises(TableError, match=named) as refusal:
        read(content)
    assert f'"{next(iter(option))}"' in str(refusal.value)
    assert read(content, **option).values["x"] == column


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        (",,\n,,\n", {}, "empty"),
        (bytes(range(256)), {}, "neither text nor"),
        ("<html><table></table></html>", {}, "HTML"),
        ('a,b\n1,"open\n2,x\n', {}, "starts on line 2 is not closed"),
        (CLEAN, {"column": "dosis"}, 'no column "dosis". Its columns are "id", "city"'),
        (CLEAN, {"dates": True}, "None of its columns looks like dates"),
        (CLEAN, {"column": 5}, "no column 5"),
        (CLEAN, {"sheet": "one"}, "not a workbook"),
        (CLEAN, {"decimal": "comma"}, '"decimal" takes'),
        (CLEAN, {"encoding": "klingon"}, "no encoding"),
        ("a,a\n1,2\n", {"column": "a"}, "Several columns"),
        pytest.param("," * 20_001 + "\n", {}, "limit of 20,000", id="wide"),
    ],
)
def test_bad_input(read, content, options, message):
    with pytest.raises(TableError, match=f"data.csv: .*{message}"):
        read(content, **options)


def test_a_surprise_far_down_is_seen(read):
    rows = "".join(f"{n},{n}\n" for n in range(1, 5000))
    values = read(f"id,x\n{rows}007,0.5\n").values
    assert (values["id"][-1], values["id"][0], values["x"][-1]) == ("007", "1", 0.5)


def test_columns_are_picked_by_name_or_position(read):
    assert read(CLEAN, column="dose", index=0).values == {"dose": VALUES["dose"], "id": VALUES["id"]}
    assert read("Dose Mg,n\n1.5,2\n", column="dose_mg").values == {"dose_mg": [1.5]}
    assert read(CLEAN, column=["n", -2]).values == {"n": VALUES["n"], "dose": VALUES["dose"]}
    assert read("x,y\n1.5,1\n<0.1,2\n2.5,3\n", column="y").values == {"y": [1, 2, 3]}
    assert read(CLEAN, types={"id": "number"}, missing=["NA"]).values["id"] == [7, 12, 100]


def test_the_summary_of_a_wide_table_stays_short_and_keeps_its_notes(read):
    summary = read("Title\n" + ",".join(f"gene_{n}" for n in range(300)) + "\n" + "1.5," * 299 + "\n").summary
    assert len(str(summary)) < 1200
    assert summary["other_columns"] == {"types": {"float64": 300 - len(summary["columns"])}, "missing": 1}
    assert "Title" in summary["notes"][0]


def test_every_guess_is_noted(read):
    assert "Dose study" in read(SAVED["title"]).notes
    assert '"NA" is text' in read(CLEAN).notes
    assert "named 0, 1" in read("1,2\n3,4\n").notes
    assert "notes" not in read("a,b\n1,2.5\n").summary


@pytest.mark.parametrize(
    ("cells", "times"),
    [
        (["2024-03-01", "NA"], [datetime(2024, 3, 1), None]),
        (
            ["2024-03-01T10:20:30.25", "2024-03-02 01:02"],
            [datetime(2024, 3, 1, 10, 20, 30, 250000), datetime(2024, 3, 2, 1, 2)],
        ),
        (["01/03/2024", "25/03/2024"], [datetime(2024, 3, 1), datetime(2024, 3, 25)]),
        (["3/1/2024 12:05 AM", "3/25/2024 1:05 PM"], [datetime(2024, 3, 1, 0, 5), datetime(2024, 3, 25, 13, 5)]),
        (["01.03.2024", "02.03.2024"], [datetime(2024, 3, 1), datetime(2024, 3, 2)]),
        (["1 Mar 2024", "2 March 2024"], [datetime(2024, 3, 1), datetime(2024, 3, 2)]),
        (["20240301", "20240302"], [datetime(2024, 3, 1), datetime(2024, 3, 2)]),
        (["2024-03", "2024-04"], [datetime(2024, 3, 1), datetime(2024, 4, 1)]),
        (
            ["2024-02-29T20:30-0330", "2024-07-01T01:00-02:30"],
            [datetime(2024, 3, 1, tzinfo=UTC), datetime(2024, 7, 1, 3, 30, tzinfo=UTC)],
        ),
    ],
)
def test_dates(read, cells, times):
    content = "day,n\n" + "".join(f"{cell},1\n" for cell in cells)
    assert read(content, dates=["day"]).values["day"] == times


def test_dates_are_text_unless_asked_for_or_the_index(read):
    content = "day,n\n2024-03-01T01:00+01:00,1\n"
    assert read(content).values["day"] == ["2024-03-01T01:00+01:00"]
    for table in (read(content, index="day"), read(content, dates=True)):
        assert table.values["day"] == [datetime(2024, 3, 1, tzinfo=UTC)]
        assert table.description["columns"][0]["timezone"] == "Etc/GMT-1"


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/02/2024", "03/04/2024"], "day or the month first"),
        (["01/02/24", "25/02/24"], "cannot be read as a date"),
        (["45352", "45353"], "cannot be read as a date"),
        (["2024-02-28", "2024-02-30"], '"2024-02-30" on line 3'),
        (["2024-03-01T00:00Z", "2024-03-01T01:00"], "no time zone"),
    ],
)
def test_doubtful_dates_are_refused(read, cells, message):
    with pytest.raises(TableError, match=message):
        read("day,n\n" + "".join(f"{cell},1\n" for cell in cells), dates="day")


def test_a_date_format_settles_the_order(read):
    assert read("day,n\n01/02/24,1\n", dates="day", date_format="%m/%d/%y").values["day"] == [datetime(2024, 1, 2)]


WORDS = st.text('ab ,;"\n|é', max_size=6).map(lambda text: f"w{text}w")
NUMBERS = st.floats(allow_nan=False, allow_infinity=False)


@settings(max_examples=60, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(
    rows=st.lists(st.tuples(WORDS, NUMBERS, st.integers(-(2**63), 2**63 - 1)), min_size=1, max_size=8),
    separator=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    comma=st.booleans(),
)
def test_what_a_csv_writer_saves_is_read_back(read, rows, separator, encoding, comma):
    rows = [*rows, ("last", 0.5, 1)]
    text = io.StringIO()
    written = [(word, repr(x).replace(".", "," if comma else "."), n) for word, x, n in rows]
    csv.writer(text, delimiter=separator).writerows([("word", "x", "n"), *written])
    expected = dict(zip(("word", "x", "n"), map(list, zip(*rows, strict=True)), strict=True))
    assert read(text.getvalue().encode(encoding, errors="strict")).values == expected
