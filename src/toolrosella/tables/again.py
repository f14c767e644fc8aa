"""A table read outside any call, as a guest would get it: for scripts, which carry their tables with them."""

import tempfile
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from toolrosella.errors import ToolRosellaError
from toolrosella.guests.protocol.columns import Table, load
from toolrosella.sandbox.backends import BACKENDS, obstacle
from toolrosella.tables.service import TableService
from toolrosella.toolkit.model import JsonObject


def has_sandbox() -> bool:
    return not all(map(obstacle, BACKENDS))


def read_again(name: str, options: JsonObject, places: Mapping[str, str]) -> Table:
    with tempfile.TemporaryDirectory() as folder:
        read_again_into(Path(folder), name, options, places)
        return load(folder)


def read_again_into(folder: Path, name: str, options: JsonObject, places: Mapping[str, str]) -> None:
    """`places` gives the file for a name that the script itself will write; nothing if that file has since changed."""
    place = places.get(name, name)
    if not place or not Path(place).is_file():
        raise ToolRosellaError(
            f"The table {name} is no longer as it was read, so a script would give other numbers.",
            "Make the calls again, and write the script of that session.",
        )
    path = Path(place).resolve()
    with closing(TableService(has_sandbox())) as service:
        service.read(path, options, [path.parent], folder)
