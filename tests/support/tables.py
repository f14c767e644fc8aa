"""Tables as a guest receives them, decoded by the protocol's description alone."""

import json
import tempfile
from array import array
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path


@dataclass
class Received:
    values: dict
    summary: dict
    description: dict
    folder: Path

    @property
    def notes(self):
        return " ".join(self.summary.get("notes", []))


def receive(service, path, scratch, **options):
    into = Path(tempfile.mkdtemp(dir=scratch))
    summary = service.read(path, options, [path.parent], into)
    description = json.loads((into / "table.json").read_text())
    values = {column["name"]: _values(column, into) for column in description["columns"]}
    assert all(len(column) == description["rows"] for column in values.values())
    return Received(values, summary, description, into)


def _values(column, folder):
    data, kind = (folder / column["file"]).read_bytes(), column["type"]
    if kind == "text":
        values = data.decode().split("\0")[:-1]
    elif kind == "bool":
        values = [bool(byte) for byte in data]
    else:
        values = array("d" if kind == "float64" else "q", data).tolist()
    if kind == "datetime":
        epoch = datetime(1970, 1, 1, tzinfo=UTC if column["timezone"] else None)
        values = [epoch + timedelta(microseconds=count) for count in values]
    missing = (folder / column["missing"]).read_bytes() if column["missing"] else bytes(len(values))
    return [None if gone else value for value, gone in zip(values, missing, strict=True)]
