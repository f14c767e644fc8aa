"""The answers that a toolkit's examples got, each pinned by its hash, and the hosts that they were refused."""

import os
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Annotated

import msgspec

from toolrosella.errors import ToolRosellaError
from toolrosella.packages.downloads.hosts import host_of
from toolrosella.toolkit.folder import Toolkit, write_json

FOLDER, LOCK_FILE = "downloads", "downloads.lock.json"
MOST_DOWNLOADS, MOST_REFUSED = 5000, 20
_CHANGING = threading.Lock()


class Asking(msgspec.Struct, frozen=True, omit_defaults=True):
    """All of a request that decides its answer, short of a login."""

    method: str
    url: str
    range: str = ""
    accept: str = ""

    def headers(self) -> dict[str, str]:
        return {name: value for name, value in (("range", self.range), ("accept", self.accept)) if value}


class Download(msgspec.Struct, omit_defaults=True):
    asking: Asking
    status: int
    headers: dict[str, str]
    sha256: Annotated[str, msgspec.Meta(pattern=r"\A(?:[0-9a-f]{64})?\Z")] = ""  # only a success keeps its content
    size: int = 0
    date: str = ""


class Downloads(msgspec.Struct, omit_defaults=True):
    kept: list[Download] = []
    refused: dict[str, str] = {}  # host -> why, or nothing if it was just not granted

    @property
    def hosts(self) -> list[str]:
        return sorted({host_of(each.asking.url) for each in self.kept} - {""})


def downloads_of(toolkit: Toolkit) -> Downloads:
    path = toolkit.folder / LOCK_FILE
    try:
        return msgspec.json.decode(path.read_bytes(), type=Downloads)
    except FileNotFoundError:
        return Downloads()
    except msgspec.MsgspecError as error:
        raise ToolRosellaError(f"Cannot read {path}: {error}.", "Delete it, and convert its source again.") from None


def content_of(toolkit: Toolkit, download: Download) -> Path:
    return toolkit.folder / FOLDER / download.sha256


def keep(toolkit: Toolkit, download: Download, content: Path | None) -> None:
    """The first answer to a request stays."""
    with _changed(toolkit) as record:
        if len(record.kept) < MOST_DOWNLOADS and all(each.asking != download.asking for each in record.kept):
            if content:
                content.replace(content_of(toolkit, download))
            record.kept.append(msgspec.structs.replace(download, date=str(date.today())))


def note_refusal(toolkit: Toolkit, host: str, why: str = "") -> None:
    if host and downloads_of(toolkit).refused.get(host) != why:
        with _changed(toolkit) as record:
            record.refused |= {host: why} if host in record.refused or len(record.refused) < MOST_REFUSED else {}


def carry_over(earlier: Toolkit, toolkit: Toolkit, anew: Collection[str] = ()) -> None:
    """Give a new version what an earlier one kept, but for what comes from the hosts `anew`."""
    kept = [each for each in downloads_of(earlier).kept if host_of(each.asking.url) not in anew]
    kept = [each for each in kept if not each.sha256 or content_of(earlier, each).is_file()]
    if kept:
        (toolkit.folder / FOLDER).mkdir(exist_ok=True)
        for name in {each.sha256 for each in kept} - {""}:
            os.link(earlier.folder / FOLDER / name, toolkit.folder / FOLDER / name)
        write_json(toolkit.folder / LOCK_FILE, Downloads(kept))


@contextmanager
def _changed(toolkit: Toolkit) -> Iterator[Downloads]:
    with _CHANGING:
        yield (record := downloads_of(toolkit))
        write_json(toolkit.folder / LOCK_FILE, record)
