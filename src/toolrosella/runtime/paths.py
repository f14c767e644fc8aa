"""The places that one toolkit may read and write in a session, and the files that a name could mean."""

import copy
import filecmp
import glob
import itertools
import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from toolrosella.guests.protocol.stand_ins import OF_THE_WORK, result_name
from toolrosella.runtime.hiding import Secrets
from toolrosella.runtime.policy import Policy
from toolrosella.runtime.runfolder import EXPORTS, RunFolder
from toolrosella.runtime.workfolder import PRIVATE, Stamp, WorkFolder, stamp_of
from toolrosella.sandbox import can_trap, files
from toolrosella.sandbox.view import is_under
from toolrosella.secret_files import is_secret
from toolrosella.toolkit.folder import Toolkit

MAX_STAMPS = 2000


class Paths:
    def __init__(self, toolkit: Toolkit, policy: Policy, work: WorkFolder) -> None:
        self.work = work
        self.readable: list[Path] = []
        self.run = RunFolder(work.new_run_folder(), self.readable)
        self.follow(toolkit, policy)

    def follow(self, toolkit: Toolkit, policy: Policy) -> None:
        """This version of the toolkit is served from here on, with these grants."""
        self.directory = str((policy.directory or Path.cwd()).resolve())
        self.granted_writes = policy.write
        self._granted = [str(place) for place in (*policy.read, *policy.write)]
        # Where the sandbox cannot guard the user's files, only the host writes beside them.
        self.guest_writes = policy.write if policy.write and (policy.allows("overwrite") or can_trap()) else ()
        self.writable = [self.run.path, *self.guest_writes] if policy.sandbox else [self.run.path, Path("/")]
        self.of_results = [*self.writable, *policy.write, self.work.path]
        searched = (*policy.read, *policy.write, *([] if self.work.is_new else [self.work.path]))
        self.secrets = Secrets(searched if policy.sandbox else (), self.work.is_result)
        self._is_confined = policy.sandbox
        self.readable[:] = [*self.of_results, *policy.read, toolkit.folder]
        self.authors = [str(toolkit.files), str(toolkit.source)]
        self.users = list(dict.fromkeys([self.directory, *filter(os.path.isdir, self._granted)]))

    def for_a_copy(self) -> "Paths":
        """The same, with a new working directory inside this one."""
        own = copy.copy(self)
        own.run = RunFolder(self.run.path / EXPORTS / os.urandom(6).hex(), self.readable, self.run)
        own.readable, own.writable = [own.run.path, *self.readable], [own.run.path, *self.writable]
        return own

    def may_read(self, path: str) -> bool:
        return _under(self.readable, path) and not (self._is_confined and self._is_secret(os.path.realpath(path)))

    def may_write(self, path: str) -> bool:
        return _under(self.writable, path)

    def granted_for_writing(self, path: str) -> bool:
        return bool(self.granted_writes) and _under(self.granted_writes, path)

    def absolute(self, text: str) -> str:
        return os.path.normpath(os.path.join(self.directory, os.path.expanduser(text)))

    def meanings(self, name: str, places: list[str] | None = None) -> list[str]:
        """The files and folders that a relative name could mean, among `places` if given: the latest result first."""
        latest = self.work.latest.get(name)
        if places is None:
            places = [f"{base}/{name}" for base in (*self.work.earlier, *self.users)]
            places += [place for place in self._granted if os.path.basename(place) == name and os.path.isfile(place)]
        # A result that is not the latest of its name is reached by its path alone.
        found = [path for path in places if os.path.exists(path) and not self._is_superseded(path, name)]
        return distinct([latest, *found] if latest and os.path.isfile(latest) else found)

    def place_for(self, name: str) -> str:
        """Where a file belongs that a tool writes under this name."""
        plain = result_name(name)
        if name.startswith(OF_THE_WORK):
            return f"{self.work.path}/{plain}"
        meant = self.run.source_of(name) or self.work.latest.get(plain, "")
        if self.is_in_work(meant):
            return meant
        granted = (place for place in (meant, f"{self.directory}/{plain}") if place and self.granted_for_writing(place))
        return os.path.realpath(next(granted, f"{self.work.path}/{plain}"))

    def is_in_work(self, path: str) -> bool:
        return is_under(path, str(self.work.path))

    def _is_secret(self, real: str) -> bool:
        """Or whether it lies in a secret folder, below the place that was granted."""
        roots = set(map(str, self.readable))
        if self.work.is_result(real) or any(is_under(real, base) for base in (*self.authors, str(self.run.path))):
            return False
        while real not in roots and real != "/":
            if is_secret(real):
                return True
            real = os.path.dirname(real)
        return False

    def _is_superseded(self, path: str, name: str) -> bool:
        return path in self.work.names and self.work.is_result(path) and self.work.latest.get(name) != path


def distinct(paths: Iterable[str]) -> list[str]:
    """Without those that are the same file or folder as an earlier one, or hold the same bytes."""
    found: list[str] = []
    for path in paths:
        if not any(is_same(path, other) for other in found):
            found.append(path)
    return found


def is_same(one: str, other: str) -> bool:
    try:
        if os.path.samefile(one, other):
            return True
        filecmp.clear_cache()  # it goes by sizes and coarse times
        return filecmp.cmp(one, other, shallow=False)
    except OSError:
        return False


def entries_of(folder: str, limit: int) -> list[str] | None:
    """The relative names of all that a folder holds, parents first, or None if there are more than `limit`."""

    def walk() -> Iterator[str]:
        for parent, folders, leaves in os.walk(folder):
            folders[:] = [each for each in folders if each != PRIVATE and not is_secret(f"{parent}/{each}")]
            visible = (leaf for leaf in leaves if not is_secret(f"{parent}/{leaf}"))
            yield from (os.path.join(parent, each)[len(folder) + 1 :] for each in (*folders, *visible))

    return _at_most(walk(), limit)


def matches_of(base: str, pattern: str, limit: int) -> list[str] | None:
    found = glob.iglob(pattern, root_dir=base, recursive=True)
    return _at_most((name.rstrip("/") for name in found if not is_secret(f"{base}/{name}")), limit)


def stamps_at(targets: Iterable[str]) -> dict[str, Stamp | None]:
    """The regular files that these names are, hold or begin: an output may be a file, a folder or a prefix."""
    stamps: dict[str, Stamp | None] = {}
    for target in targets:
        near = glob.iglob(glob.escape(target) + "?*")
        under = (f"{parent}/{leaf}" for parent, _, leaves in os.walk(target) for leaf in leaves)
        for path in itertools.islice(itertools.chain([target], near, under), MAX_STAMPS):
            with suppress(OSError):
                if stat.S_ISREG((status := os.lstat(path)).st_mode):
                    stamps[path] = stamp_of(status)
    return stamps


def not_granted(path: str) -> str:
    real = Path(os.path.realpath(path))
    if any(is_secret(str(place)) for place in (Path(path), real, *real.parents)):
        return f"{path} may hold secrets, so tools cannot read it. To allow that, name it itself: --read {path}."
    folder = path if os.path.isdir(path) else real.parent
    return f"{path} is outside the folders that tools may read. Grant it with --read {folder}."


def _at_most(names: Iterable[str], limit: int) -> list[str] | None:
    found = list(itertools.islice(names, limit + 1))
    return found if len(found) <= limit else None


def _under(roots: Sequence[Path], path: str) -> bool:
    try:
        files.resolve_inside(roots, path)
    except OSError:
        return False
    return True
