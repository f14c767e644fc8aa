"""Bringing what a tool wrote out of its working directory, to where no later call can change it unasked."""

import errno
import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from toolrosella.guests.protocol.stand_ins import result_name
from toolrosella.runtime.calls import CallError
from toolrosella.runtime.paths import Paths, is_same
from toolrosella.runtime.replacing import Replacing
from toolrosella.sandbox import files

MAX_COPIED = 256 << 20  # a larger file is moved, and a link stays behind


@dataclass
class Delivered:
    places: dict[str, str] = field(default_factory=dict)  # a path in the working directory -> where its file now lies
    notes: list[str] = field(default_factory=list)


def deliver(paths: Paths, replacing: Replacing, is_whole: bool) -> Delivered:
    """The files of a failed call are not `whole`. They are kept apart, and replace nothing."""
    written, gone = paths.run.changes()
    delivery = _Delivery(paths, replacing, is_whole)
    for name, source in gone.items():
        delivery.note_gone(name, source)
    for name in written:
        try:
            delivery.bring(name)
        except OSError as error:
            cause = f"The tool ran, but its file {result_name(name)} could not be kept: {error}."
            raise CallError(
                "FileError", f"{cause} Make room there, or choose another folder with --work DIR."
            ) from None
    return delivery.done


def deliver_into(paths: Paths, written: list[str], folder: str) -> dict[str, str]:
    """For an item of a map, whose own `folder` in the work folder is new. Returns the places."""
    places = {}
    for name in written:
        plain = f"{folder}/{result_name(name)}"
        places[f"{paths.run.path}/{name}"] = place = f"{paths.work.path}/{plain}"
        _put(paths, name, place, is_whole=False)
        paths.work.note(place, plain)
    return places


def leave_in_place(paths: Paths) -> Delivered:
    """For the verifier, whose files nobody keeps."""
    written = paths.run.changes()[0]
    for name in written:
        paths.run.note_kept(name, "")
    return Delivered({f"{paths.run.path}/{name}": f"{paths.run.path}/{name}" for name in written})


class _Delivery:
    def __init__(self, paths: Paths, replacing: Replacing, is_whole: bool) -> None:
        self.done = Delivered()
        self._paths, self._run, self._work = paths, paths.run, paths.work
        self._replacing, self._is_whole = replacing, is_whole
        self._aside = ""

    def note_gone(self, name: str, source: str) -> None:
        if self._work.latest.get(name) == source:
            del self._work.latest[name]
        elif os.path.isfile(source) and result_name(name) == name:
            self.done.notes.append(f"The tool removed or renamed {name} in its own folder only. {source} is kept.")

    def bring(self, name: str) -> None:
        own, place = f"{self._run.path}/{name}", self._paths.place_for(name)
        if self._is_whole and is_same(own, place):
            self._run.note_kept(name, place)
            is_ours = self._work.is_result(place)
        else:
            place, is_ours = self._free(name, place), True
            _put(self._paths, name, place, self._is_whole)
        if is_ours:
            self._work.note(place, self._work.names.get(place, result_name(name)), self._is_whole)
        self.done.places[own] = place

    def _free(self, name: str, place: str) -> str:
        if self._is_whole and not _is_blocked(place):
            return place
        if self._is_whole and os.path.isfile(place) and self._replacing.allows(place):
            return place
        if self._is_whole and os.path.isfile(place) and not self._work.is_result(place):
            self.done.notes.append(f"{place} is kept, so the new file has another place. See --allow overwrite.")
        self._aside = self._aside or self._work.new_folder()
        return f"{self._aside}/{result_name(name)}"


def _put(paths: Paths, name: str, place: str, is_whole: bool) -> None:
    own = f"{paths.run.path}/{name}"
    may_move = paths.is_in_work(place) and not paths.granted_for_writing(place)
    try:
        if not (may_move and os.lstat(own).st_size > MAX_COPIED):
            copy_file([paths.run.root], own, [paths.work.path, *paths.granted_writes], place)
            paths.run.note_kept(name, place if is_whole else "")
            return
    except OSError as error:
        if not (may_move and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)):
            raise
    paths.run.move_out(name, place, is_whole)


def copy_file(readable: list[Path], path: str, writable: list[Path], place: str) -> None:
    with files.open_inside(readable, path) as source, files.create_inside(writable, place) as copy:
        shutil.copyfileobj(source, copy)
        mode = os.fstat(source.fileno()).st_mode & 0o777 | 0o600
        # A private file stays private when it is replaced.
        os.fchmod(copy.fileno(), mode & os.stat(place).st_mode if os.path.exists(place) else mode)


def _is_blocked(place: str) -> bool:
    """Whether something has this name, or a file has that of a folder above it."""
    try:
        os.lstat(place)
    except FileNotFoundError:
        return False
    except NotADirectoryError:
        pass
    return True
