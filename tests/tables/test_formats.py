"""Workbooks, Parquet, JSON and .npy, made by other programs than our writer; and what we write, read back."""

import json
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from toolrosella.tables import TableError


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 1, row)
    return path


def test_a_workbook_keeps_ids_digits_and_dates(read, tmp_path):
    rows = [
        ["Dose study"],
        [],
        ["id", "land", "x", "n", "day", "ok"],
        ["007", "NA", 1.234, 3, datetime(2024, 3, 1, 10, 30), True],
        ["012", "CH", 1.23456789012345e-12, None, date(2024, 3, 2), False],
    ]
    assert read(workbook(tmp_path / "named.csv", about=[["Made in the lab"]], data=rows, empty=[])).values == {
        "id": ["007", "012"],
        "land": ["NA", "CH"],
        "x": [1.234, 1.23456789012345e-12],
        "n": [3, None],
        "day": [datetime(2024, 3, 1, 10, 30), datetime(2024, 3, 2)],
        "ok": [True, False],
    }


def test_a_sheet_must_be_chosen_among_several(read, tmp_path):
    path = workbook(tmp_path / "two.xlsx", spring=[["x"], [1]], autumn=[["x"], [2.5], [None], [3]])
    with pytest.raises(TableError, match=r'sheets "spring", "autumn"\. Choose one with "sheet"'):
        read(path)
    with pytest.raises(TableError, match='no sheet "winter"'):
        read(path, sheet="winter")
    assert read(path, sheet=0).values == {"x": [1]}
    assert "1 blank" in read(path, sheet="autumn").notes


def test_cells_merged_down_a_column_hold_for_each_row(read, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "merged.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["group", "x"])
        sheet.merge_range(1, 0, 2, 0, "control")
        sheet.write_column(1, 1, [1, 2])
    assert read(tmp_path / "merged.xlsx").values == {"group": ["control", "control"], "x": [1, 2]}


def test_parquet(read, tmp_path):
    columns = {
        "n": pl.Series([1, None], dtype=pl.Int16),
        "big": pl.Series([2**64 - 1, 1], dtype=pl.UInt64),
        "kind": pl.Series(["NA", "b"], dtype=pl.Categorical),
        "day": [date(2024, 3, 1), None],
        "at": pl.Series([datetime(2024, 3, 1, tzinfo=UTC)] * 2).dt.convert_time_zone("Europe/Oslo"),
        "list": [[1, 2], None],
    }
    pl.DataFrame(columns).write_parquet(tmp_path / "t.parquet")
    table = read(tmp_path / "t.parquet")
    assert table.values == {
        "n": [1, None],
        "big": [str(2**64 - 1), "1"],
        "kind": ["NA", "b"],
        "day": [datetime(2024, 3, 1), None],
        "at": [datetime(2024, 3, 1, tzinfo=UTC)] * 2,
        "list": ["[1, 2]", None],
    }
    assert table.description["columns"][4]["timezone"] == "Europe/Oslo"
    assert list(read(tmp_path / "t.parquet", column="kind", index="n").values) == ["kind", "n"]


@pytest.mark.parametrize("layout", ["records", "columns", "split", "table", "lines", "lists", "rows"])
def test_json(read, layout):
    values = {"id": ["007", "NA"], "x": [1.5, None], "n": [1, 2]}
    frame = pd.DataFrame(values)
    texts = {
        "lines": lambda: frame.to_json(orient="records", lines=True),
        "table": lambda: frame.to_json(orient="table", index=False),
        "lists": lambda: json.dumps(values),
        "rows": lambda: json.dumps([list(values), ["007", 1.5, 1], ["NA", None, 2]]),
    }
    found = read(texts.get(layout, lambda: frame.to_json(orient=layout))(), "t.json").values
    assert found == values | ({"id": ["007", None]} if layout == "rows" else {})


def test_nested_json(read):
    assert read('[{"a": {"b": 1}}, {"a": null, "c": "x"}]', "t.json").values == {"a.b": [1, None], "c": [None, "x"]}
    matrix = read("[[1, 2, 3], [4, 5, 6.5]]", "t.json")
    assert (matrix.values, matrix.description["shape"]) == ({"0": [1, 2, 3, 4, 5, 6.5]}, [2, 3])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"a": 1},]', "not valid JSON at line 1"),
        ('[{"a": 1, "a": 2}]', 'key "a" twice'),
        ('{"a": [1], "b": [1, 2]}', "differ in length"),
        ("[[1], [1, 2]]", "differ in length"),
        ('[{"a": 1.5}, {"a": 2.5}, {"a": "low"}]', 'item 3 has "low"'),
        ('{"a": 1}', "no single table"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_bad_json(read, text, message):
    with pytest.raises(TableError, match=message):
        read(text, "t.json")


@pytest.mark.parametrize("kind", ["<f8", ">f4", "<f2", "<i8", ">i2", "u1", "?", "<U3"])
@pytest.mark.parametrize("order", "CF")
def test_npy(read, tmp_path, kind, order):
    cube = np.arange(24).reshape(2, 3, 4).astype(kind, order=order)
    np.save(tmp_path / "a.npy", cube)
    table = read(tmp_path / "a.npy")
    assert (table.values["0"], table.description["shape"]) == (cube.ravel().tolist(), [2, 3, 4])


def test_columns_of_npy_files(read, tmp_path):
    np.save(tmp_path / "matrix.npy", np.array([[1, 2], [3, 4]]))
    assert read(tmp_path / "matrix.npy", column=1).values == {"1": [2, 4]}
    kinds = np.dtype([("n", "i2"), ("x", "f8"), ("day", "M8[D]")], align=True)
    np.save(tmp_path / "records.npy", np.array([(1, 0.5, "2024-03-01"), (2, 1.5, "NaT")], kinds))
    assert read(tmp_path / "records.npy").values == {"n": [1, 2], "x": [0.5, 1.5], "day": [datetime(2024, 3, 1), None]}


def test_pickles_and_cut_files_are_refused(read, tmp_path):
    np.save(tmp_path / "objects.npy", np.array([{}], dtype=object))
    with pytest.raises(TableError, match="pickled objects"):
        read(tmp_path / "objects.npy")
    np.save(tmp_path / "whole.npy", np.ones(10))
    pl.DataFrame({"x": range(100)}).write_parquet(tmp_path / "whole.parquet")
    for whole in (tmp_path / "whole.npy", tmp_path / "whole.parquet", workbook(tmp_path / "whole.xlsx", a=[[1]])):
        with pytest.raises(TableError, match="cut"):
            read(whole.read_bytes()[:-30], f"cut{whole.suffix}")


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet", "json"])
def test_what_is_written_reads_back(read, service, tmp_path, suffix):
    first = read(
        "id,note,x,n,ok,day,at\n"
        '007,"=1+1",0.1,9007199254740993,true,2024-03-01 10:30:15,2024-03-01T01:00+01:00\n'
        '012,"{=a, ""b""}",-inf,,false,,2024-03-02T01:00+01:00\n',
        dates=["day", "at"],
    )
    service.write(first.folder, tmp_path / "new" / f"out.{suffix}", [tmp_path])
    assert read(tmp_path / "new" / f"out.{suffix}", dates=["day", "at"]).values == first.values


def test_numbers_are_written_as_npy(read, service, tmp_path):
    service.write(read("a,b\n1,2.5\n3,\n").folder, tmp_path / "out.npy", [tmp_path])
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), [[1, 2.5], [3, np.nan]])
    service.write(read("[[1, 2], [3, 4]]", "m.json").folder, tmp_path / "out.csv", [tmp_path])
    assert (tmp_path / "out.csv").read_text() == "0,1\n1,2\n3,4\n"
