"""What is data and what is not, and what each value means."""

import gzip
import json
import struct
import zipfile
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from toolrosella.tables import TableError
from toolrosella.tables.reader import writing
from toolrosella.tables.reader.request import ParsedTable

ARRAY = {"as": "array"}
HOUR = 3_600_000_000


def sheet(path, rows, **formats):
    with xlsxwriter.Workbook(path) as book:
        page = book.add_worksheet()
        for at, row in enumerate(rows):
            page.write_row(at, 0, row)
            if at and formats:
                page.write(at, 0, row[0], book.add_format(formats))
    return path


def column(name, cells):
    return f"{name},v\n" + "".join(f"{cell},{at}.5\n" for at, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("sample", ["10317.1", "10317.10", "10317.2", "10317.20"]),
        ("clone", ["1E3", "2E10", "10E2", "5E1"]),
        ("well", ["1E3", "2E10"]),
        ("PlotID", ["1.10", "1.25"]),
        ("x", ['"1.1"', '"1.10"', '"1.2"']),
        ("id", ["+1", "1"]),
        ("patient_id", ["101", "102", "103b"]),
    ],
)
def test_labels_stay_distinct(read, name, cells):
    assert read(column(name, cells)).values[name] == [cell.strip('"') for cell in cells]


def test_text_cells_of_a_workbook_stay_distinct(read, tmp_path):
    rows = [["sample", "ph"], ["1.1", 6.5], ["1.10", 7.5], ["1E3", 7]]
    assert read(sheet(tmp_path / "t.xlsx", rows)).values["sample"] == ["1.1", "1.10", "1E3"]


@pytest.mark.parametrize("cells", [["7", "7.0", "8.25"], ["0.5", "0.50"], ["1.50", "2.25"], ["1E6", "2E5"]])
def test_measurements_stay_numbers(read, cells):
    assert read(column("mass", cells)).values["mass"] == list(map(float, cells))


def test_two_spellings_of_one_number_are_a_doubt(read):
    content = column("x", ["2.1", "2.10"])
    with pytest.raises(TableError, match=r'"2\.1" and "2\.10" are two labels, or one number'):
        read(content)
    assert read(content, types={"x": "number"}).values["x"] == read(content, **ARRAY).values["x"] == [2.1, 2.1]


@pytest.mark.parametrize(
    ("content", "labels", "data"),
    [
        ('"","a","b"\n"1",1.5,2\n"2",3,4\n', ["Unnamed: 0"], ["a", "b"]),
        (",a,b\n0,1.5,2\n1,3,4\n", ["Unnamed: 0"], ["a", "b"]),
        (",1,2,3\nA,11,12,13\nB,21,22,23\n", ["Unnamed: 0"], ["1", "2", "3"]),
        ("gene,a,b\nTP53,1,2\nMYC,3,4\n", ["gene"], ["a", "b"]),
        ("id,a,b\n1017,1,2\n1003,3,4\n", ["id"], ["a", "b"]),
        ("source_id,target_id\n1,2\n2,5\n", [], ["source_id", "target_id"]),
        ("t,y\n0,1.5\n1,2.5\n", [], ["t", "y"]),
        ("400,450,500\n0.11,0.21,0.31\n0.13,0.23,0.33\n", [], ["400", "450", "500"]),
        ("2024-01-01,2024-02-01\n1,2\n3,4\n", [], ["2024-01-01", "2024-02-01"]),
        ("1,2,3\n4,5,6\n7,8,9\n", [], ["0", "1", "2"]),
    ],
)
def test_the_names_of_rows_and_columns_are_no_data(read, content, labels, data):
    table = read(content, **ARRAY)
    assert (table.description["index"], list(table.values)) == (labels, labels + data)


@pytest.mark.parametrize(
    "content",
    [
        "1017,1003,1042\n0.11,0.21,0.31\n0.13,0.23,0.33\n",
        "400.5,450.5,500.5\n0.11,0.21,0.31\n0.13,0.23,0.33\n",
        "TP53\nBRCA1\nCDK2\n",
        "Homo sapiens\nMus musculus\n",
        "Ada,control\nBob,treated\nEve,control\n",
    ],
)
def test_a_first_row_that_could_be_either_is_refused(read, content):
    with pytest.raises(TableError, match=r'names of the columns, or data\. Give "header"'):
        read(content)


@pytest.mark.parametrize("units", [",-,-", ",-,mg", "units,Deg C,%", "-,\u2013,(g)", "[text],kg m-2,n\n,Avg,Smp"])
def test_rows_of_units_are_no_data(read, units):
    table = read(f"site,n,x\n{units}\nNorth,1,2.5\nSouth,3,4.5\n")
    assert table.values == {"site": ["North", "South"], "n": [1, 3], "x": [2.5, 4.5]}
    assert "units" in table.notes


def test_a_first_row_without_measurements_is_data(read):
    assert read("site,n,x\nEast,-,-\nNorth,1,2.5\nSouth,3,4.5\n").values["n"] == [None, 1, 3]


def test_a_loggers_file(read):
    lines = [
        '"TOA5","Site1","CR1000","1234","Hourly"',
        '"TIMESTAMP","RECORD","AirT"',
        '"TS","RN","Deg C"',
        '"","","Avg"',
    ]
    lines += [f'"2024-05-01 0{at}:00:00",{at},{value}' for at, value in enumerate(["11.5", '"NAN"', "10.5"])]
    assert read("\n".join(lines), "met.dat").values["AirT"] == [11.5, None, 10.5]


@pytest.mark.parametrize(
    "ending", ["Total,6", "Total (n=3),6", "Mean,2\nSD,1\nSEM,0.58\nN,3", "\nMittelwert:,2.0", "N,3\nMean,2\nSD,1"]
)
def test_a_summary_that_adds_up_is_left_out(read, ending):
    table = read(f"k,v\na,1\nb,2\nc,3\n{ending}\n")
    assert table.values["v"] == [1, 2, 3]
    assert "sum up the others" in table.notes


@pytest.mark.parametrize(
    ("rows", "lines"),
    [
        ("a,1\nb,2\nc,3\nTotal,7", [5]),
        ("a,1\nb,2\nc,4\n,7", [5]),
        ("Total,7\na,1\nb,2\nc,4", [2]),
        ("a,1\nb,2\nNorth total,3\nc,4\nd,5\nSouth total,9", [4, 7]),
        ("a,1\nb,2\nc,3\nMin,1\nMax,3", [5, 6]),
        ("a,1\nb,2\nc,4\nSD,1.53", [5]),
        ("a,1\nb,2\nMean,1.5\nSD,0.7\nc,4\nd,5\nMean,4.5\nSD,0.7", [4, 5, 8, 9]),
    ],
)
def test_a_doubtful_summary_is_refused_until_skipped_or_kept(read, rows, lines):
    content, count = f"k,v\n{rows}\n", rows.count("\n") + 1
    with pytest.raises(TableError, match="looks like a summary") as refusal:
        read(content)
    assert f'"skip": {lines}' in str(refusal.value)
    assert read(content, skip=lines).summary["rows"] == count - len(lines)
    assert read(content, keep=lines).summary["rows"] == read(content, skip=[]).summary["rows"] == count


def test_skipping_another_line_lets_no_total_in(read):
    assert read("k,v\na,1\nb,lost\nc,3\nd,2\nTotal,6\n", skip=[3]).values["v"] == [1, 3, 2]


def test_samples_may_be_named_like_statistics(read):
    assert read("element,v\nC,1\nO,2\nN,3\n").values["v"] == [1, 2, 3]


@pytest.mark.parametrize("written", ["-999.0", "-999.00", "-9.99e2", "-999"])
@pytest.mark.parametrize("mark", [-999, -999.0, "-999"])
def test_missing_marks_compare_as_values(read, written, mark):
    assert read(column("x", ["1", written, "3"]), missing=[mark]).values["x"] == [1, None, 3]


def test_missing_marks_in_other_forms(read, tmp_path):
    assert read("x;y\n1,5;1\n-999,0;2\n", missing=[-999]).values["x"] == [1.5, None]
    assert read(sheet(tmp_path / "t.xlsx", [["x"], [1.5], [-99.9]]), missing=[-99.9]).values["x"] == [1.5, None]
    np.save(tmp_path / "a.npy", np.array([1.5, -99.9], "f4"))
    assert read(tmp_path / "a.npy", missing=[-99.9]).values["0"] == [1.5, None]
    days = read(column("d", ["1900-01-01 00:00", "2024-03-01 00:00"]), dates="d", missing=["1900-01-01"])
    assert days.values["d"] == [None, datetime(2024, 3, 1)]


@pytest.mark.parametrize("offsets", [("+01:00", "+01:00"), ("+01:00", "+02:00"), ("+05:30", "+05:30")])
@pytest.mark.parametrize("options", [{}, {"date_format": "%Y-%m-%dT%H:%M%z"}])
def test_local_times_keep_their_day(read, offsets, options):
    cells = [f"2024-03-30T00:30{offsets[0]}", f"2024-03-31T12:00{offsets[1]}"]
    table = read(column("d", cells), dates="d", **options)
    zone = ZoneInfo(table.description["columns"][0]["timezone"])
    assert [time.astimezone(zone).isoformat(timespec="minutes") for time in table.values["d"]] == cells


def test_a_zone_must_be_named_where_none_keeps_the_times(read):
    mixed = column("d", ["2024-03-30T00:30+01:00", "2024-03-30T00:30-03:30"])
    with pytest.raises(TableError, match=r'no one time zone has.*"timezone"'):
        read(mixed, dates="d")
    assert read(mixed, dates="d", timezone="UTC").values["d"][1].hour == 4
    local = column("d", ["2024-03-30T00:30+01:00"])
    with pytest.raises(TableError, match="which an array cannot hold"):
        read(local, column="d", dates="d", **ARRAY)
    assert read(local, column="d", dates="d", timezone="+01:00", **ARRAY).values["d"] == [datetime(2024, 3, 30, 0, 30)]


@pytest.mark.parametrize("pattern", ["[h]:mm:ss", "h:mm:ss"])
def test_elapsed_times_are_durations(read, tmp_path, pattern):
    hours = [0, 10, 23.5, 24, 36]
    path = sheet(tmp_path / "t.xlsx", [["time", "od"], *([each / 24, 0.5] for each in hours)], num_format=pattern)
    table = read(path)
    assert (table.summary["columns"]["time"], table.values["time"]) == ("duration", [each * HOUR for each in hours])
    assert read(path, types={"time": "hours"}).values["time"] == hours
    with pytest.raises(TableError, match="durations, where numbers are wanted"):
        read(path, takes=["array:float"], **ARRAY)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "json"])
def test_durations_are_saved_and_read_back(read, service, tmp_path, suffix):
    first = read(column("t", ["00:30:00", "36:00:00", "-01:00:00"]))
    service.write(first.folder, tmp_path / f"out.{suffix}", [tmp_path])
    assert read(tmp_path / f"out.{suffix}").values["t"] == first.values["t"] == [HOUR / 2, 36 * HOUR, -HOUR]


def test_a_workbooks_errors_are_not_missing_values(read, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "t.xlsx") as book:
        page = book.add_worksheet()
        page.write_row(0, 0, ["x", "y"])
        page.write_column(1, 0, [1, 2, 3])
        page.write(1, 1, 0.5)
        page.write_formula(2, 1, "=NA()", value="#N/A")
        page.write_formula(3, 1, "=1/0", value="#DIV/0!")
    with pytest.raises(TableError, match='row 4 has "#DIV/0!"'):
        read(path)
    assert read(path, missing=["#DIV/0!"]).values["y"] == [0.5, None, None]
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(tmp_path / "new.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b' t="e"><f>1/0</f><v>#DIV/0!</v>', b"><f>1+1</f><v></v>"))
    with pytest.raises(TableError, match="on row 4 has no saved value"):
        read(tmp_path / "new.xlsx")


def test_parquet_loses_no_digit_and_no_label(read, tmp_path):
    columns = {"k": ["a"], "short": [Decimal("0.10")], "long": [Decimal("1.23456789012345678")], "t": [timedelta(1)]}
    metadata = {"pandas": json.dumps({"index_columns": ["k"]})}
    pl.DataFrame(columns).write_parquet(path := tmp_path / "t.parquet", metadata=metadata)
    with pytest.raises(TableError, match="more digits than a float keeps"):
        read(path)
    table = read(path, types={"long": "text"})
    assert table.values == {"k": ["a"], "short": [0.1], "long": ["1.23456789012345678"], "t": [24 * HOUR]}
    assert table.description["index"] == ["k"]


@pytest.mark.parametrize("suffix", ["csv", "tsv"])
def test_saved_text_is_no_formula_and_reads_back(read, service, tmp_path, suffix):
    texts = {"=name": ["=1+1", "@SUM(A1)", "-2+3", "+cmd|x", "'=kept", "a;=1", "-"], "x": list("1234567")}
    first = read(json.dumps(texts | {"n": [-1.5] * 7}), "t.json")
    service.write(first.folder, path := tmp_path / f"out.{suffix}", [tmp_path])
    assert not any(line.lstrip('"').startswith(("=", "@", "+", "-2")) for line in path.read_text().splitlines())
    assert read(path).values == first.values == texts | {"n": [-1.5] * 7}


def test_the_memory_limit_is_obeyed_before_it_is_reached(service, tmp_path):
    (path := tmp_path / "long.csv.gz").write_bytes(gzip.compress(b"a,b\n" + b"1,2\n" * 5_000_000, 1))
    with pytest.raises(TableError, match=r"Reading it takes .* the memory limit is 200 MiB.*--memory"):
        service.read(path, {}, [tmp_path], tmp_path, 200 << 20)
    (path := tmp_path / "short.csv").write_text("a,b\n1,2\n")
    assert service.read(path, {}, [tmp_path], tmp_path, 200 << 20)["rows"] == 1


def record(kind, body=b""):
    """Of an .xlsb file."""
    return (bytes([kind]) if kind < 128 else bytes([kind & 127 | 128, kind >> 7])) + bytes([len(body)]) + body


def xlsb_with_errors():
    def text(words):
        return struct.pack("<I", len(words)) + words.encode("utf-16-le")

    def cell(column, value):
        kind, body = {str: (6, text), float: (5, struct.Struct("<d").pack), bytes: (3, bytes)}[type(value)]
        return record(kind, struct.pack("<II", column, 0) + body(value))

    rows = [["x", "y"], [1.0, 0.5], [2.0, b"\x2a"], [3.0, b"\x07"]]
    cells = (record(0, struct.pack("<I13x", at)) + cell(0, x) + cell(1, y) for at, (x, y) in enumerate(rows))
    sheet = record(148, struct.pack("<4I", 0, 3, 0, 1)) + record(145) + b"".join(cells) + record(146)
    link = '<Relationships><Relationship Id="r1" Target="worksheets/sheet1.bin"/></Relationships>'
    book = record(156, bytes(8) + text("r1") + text("one")) + record(144) + record(132)
    return {"xl/workbook.bin": book, "xl/_rels/workbook.bin.rels": link, "xl/worksheets/sheet1.bin": sheet}


def ods_with_errors():
    def cell(value):
        kind = f'"float" office:value="{value}"' if not isinstance(value, str) else '"string"'
        error = ' office:string-value="" calcext:value-type="error"' * str(value).startswith("#")
        return f"<table:table-cell office:value-type={kind}{error}><text:p>{value}</text:p></table:table-cell>"

    rows = [["x", "y"], [1, 0.5], [2, "#N/A"], [3, "#DIV/0!"]]
    spaces = [
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    ]
    spaces.append('xmlns:calcext="urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0"')
    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    table = f'<table:table table:name="one">{body}</table:table>'
    content = f"<office:document-content {' '.join(spaces)}>{table}</office:document-content>"
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return {"mimetype": kind, "META-INF/manifest.xml": "<manifest/>", "content.xml": content}


@pytest.mark.parametrize("members", [None, xlsb_with_errors, ods_with_errors])
def test_an_error_is_no_missing_value_in_any_workbook(read, tmp_path, members):
    path = tmp_path / "book"
    if members:
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in members().items():
                archive.writestr(name, content)
    else:
        path.write_bytes(Path(__file__).with_name("errors.xls").read_bytes())
    with pytest.raises(TableError, match='row 4 has "#DIV/0!"'):
        read(path)
    assert read(path, missing=["#DIV/0!"]).values["y"] == [0.5, None, None]


def test_times_that_would_merge_are_refused(read, tmp_path):
    (path := tmp_path / "t.csv").write_text("t,v\n2024-01-01T00:00:00.000000001,1\n2024-01-01T00:00:00.000000002,2\n")
    with pytest.raises(TableError, match="closer than that"):
        read(path, dates=["t"])
    pl.DataFrame({"t": pl.Series([1, 2]).cast(pl.Datetime("ns"))}).write_parquet(path)
    with pytest.raises(TableError, match="closer than that"):
        read(path)


def test_a_saved_workbook_keeps_every_digit(read, tmp_path):
    numbers = [0.1 + 0.2, 1e-300 / 3, 2.0]
    with (path := tmp_path / "t.xlsx").open("wb") as file:
        writing.write(ParsedTable([pl.Series("x", numbers)]), path.name, file)
    assert read(path).values["x"] == numbers
