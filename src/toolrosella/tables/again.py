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


def read_again(name: str, options: JsonObject, places: Mapping[str, str]) -> Table:
    """`places` gives the file for a name that the script itself will write; nothing if that file has since changed."""
    place = places.get(name, name)
    if not place or not Path(place).is_file():
        raise ToolRosellaError(
            f"The table {name} is no longer as it was read, so a script would give other numbers.",
            "Make the calls again, and write the script of that session.",
        )
    path, has_sandbox = Path(place).resolve(), not all(map(obstacle, BACKENDS))
    with closing(TableService(has_sandbox)) as service, tempfile.TemporaryDirectory() as folder:
        service.read(path, options, [path.parent], Path(folder))
        return load(folder)
