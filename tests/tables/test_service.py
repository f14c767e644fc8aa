"""The host reads and writes on a guest's word only inside that guest's folders, and survives its reader."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from support.tables import receive

from toolrosella.sandbox.files import FileRefused
from toolrosella.tables import TableError, TableService


@pytest.fixture
def places(tmp_path):
    granted, private = tmp_path / "granted", tmp_path / "private"
    granted.mkdir()
    private.mkdir()
    (private / "patients.csv").write_text("name\ncanary\n")
    (granted / "link.csv").symlink_to(private / "patients.csv")
    (granted / "door").symlink_to(private)
    os.mkfifo(granted / "pipe.csv")
    return granted, private


@pytest.mark.parametrize("name", ["link.csv", "door/patients.csv", "../private/patients.csv", "pipe.csv"])
def test_reading_stays_inside(service, places, name):
    granted, _ = places
    with pytest.raises(FileRefused):
        service.read(granted / name, {}, [granted], granted)


@pytest.mark.parametrize("name", ["link.csv", "door/new.csv", "../private/new.csv"])
def test_writing_stays_inside(service, places, name):
    granted, private = places
    (granted / "in.csv").write_text("x\n1\n")
    with pytest.raises(FileRefused):
        service.write(receive(service, granted / "in.csv", granted).folder, granted / name, [granted])
    assert [(path.name, path.read_text()) for path in private.iterdir()] == [("patients.csv", "name\ncanary\n")]


@pytest.mark.parametrize("file", ["link", "../../private/patients.csv", "{private}/patients.csv"])
def test_a_guests_columns_cannot_name_other_files(service, places, file):
    granted, private = places
    (folder := granted / "columns").mkdir()
    (folder / "link").symlink_to(private / "patients.csv")
    column = {"name": "x", "type": "bool", "file": file.format(private=private)}
    (folder / "table.json").write_text(json.dumps({"rows": 12, "columns": [column]}))
    with pytest.raises(TableError, match="No such file"):
        service.write(folder, granted / "out.csv", [granted])
    assert not (granted / "out.csv").exists()


def test_a_failed_write_keeps_the_earlier_file(read, service, tmp_path):
    (tmp_path / "out.npy").write_text("earlier")
    with pytest.raises(TableError, match="numbers only"):
        service.write(read("name\nAda\n").folder, tmp_path / "out.npy", [tmp_path])
    assert (tmp_path / "out.npy").read_text() == "earlier"
    assert not list(tmp_path.glob("*.partial"))


def test_readers_work_side_by_side_are_replaced_and_end(tmp_path):
    for n in range(4):
        (tmp_path / f"{n}.csv").write_text(f"x\n{n}\n")
    before, service = set(psutil.Process().children(recursive=True)), TableService()

    def started():
        return set(psutil.Process().children(recursive=True)) - before

    def value(n):
        return receive(service, tmp_path / f"{n}.csv", tmp_path).values["x"][0]

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(value, range(4))) == [0, 1, 2, 3]
    readers = started()
    for process in readers & set(psutil.Process().children()):
        process.kill()
    psutil.wait_procs(readers, timeout=10)
    assert value(3) == 3
    service.close()
    assert not started()
