"""File names in arguments.

The host cannot know which strings are paths, so it changes none that it need not. It makes the file that a string would
name appear under that name in the work folder, and the library decides.
"""

import fnmatch
import glob
import itertools
import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from toolrosella.runtime.calls import CallError
from toolrosella.runtime.policy import Policy
from toolrosella.runtime.workfolder import Stamp, WorkFolder, stamp_of
from toolrosella.sandbox import files
from toolrosella.toolkit.folder import Toolkit

MAX_NAMES = 5000  # strings of one call that are tried as file names
MAX_COMPANIONS = 2000  # files that appear along with one name
SMALL = 8 << 20  # a tool that may write gets copies of files up to this size, and links to larger ones
MAX_COPY = 1 << 30


@dataclass
class Named:
    """What the strings of one call turned out to name."""

    inputs: dict[str, str] = field(default_factory=dict)  # string -> the regular file that it names
    rewritten: dict[str, str] = field(default_factory=dict)  # `~/x` and `../x`, which no link can stand for
    denied: list[str] = field(default_factory=list)  # they exist, outside the grants
    targets: list[str] = field(default_factory=list)  # places outside the work folder that the call may write


class Paths:
    def __init__(self, toolkit: Toolkit, policy: Policy, work: WorkFolder) -> None:
        self._work = work
        self._granted_writes = policy.write
        self.grants_writing = bool(policy.write)
        self._overwrite = policy.allows("overwrite")
        self.directory = str((policy.directory or Path.cwd()).resolve())
        self.writable = [work.path, *policy.write] if policy.sandbox else [work.path, Path("/")]
        self.readable = [*self.writable, *policy.read, toolkit.folder]
        self.approved: set[str] = set()  # files that the user has agreed to have replaced
        self._bases = [self.directory, str(toolkit.files), str(toolkit.source)]
        self._source = str(toolkit.source)

    def expose(self, texts: Sequence[str], outputs: Sequence[str], may_write: bool) -> Named:
        named = Named()
        for text in texts[:MAX_NAMES]:
            if not 0 < len(text) < 1024 or "\n" in text or "\0" in text or not text.strip("./"):
                continue
            # What cannot be made to appear is reported by the library, if it is a file name at all.
            with suppress(OSError, UnicodeError):
                name = os.path.normpath(text)
                if name.startswith(("/", "../", "~/")):
                    self._outside(text, text in outputs, may_write, named)
                else:
                    self._inside(text, name, text in outputs, may_write, named)
        return named

    def place_of(self, text: str) -> str:
        """Where the user would look for a file of this name."""
        return os.path.normpath(os.path.join(self.directory, os.path.expanduser(text)))

    def granted_for_writing(self, path: str) -> bool:
        return self.grants_writing and _under(self._granted_writes, path)

    def may_replace(self, path: str) -> bool:
        return self._overwrite or path in self.approved

    def _outside(self, text: str, is_output: bool, may_write: bool, named: Named) -> None:
        path = text if text.startswith("/") else self.place_of(text)
        if is_output and not _under(self.writable, path) and not path.startswith("/dev/"):
            raise CallError(
                "PermissionError",
                f"{text} is outside the folders that tools may write. Give a relative name, which lands in the work "
                f"folder, or grant the folder with --write {os.path.dirname(path)}.",
            )
        if not (is_output or os.path.exists(path) or self.granted_for_writing(path)):
            return
        if not _under(self.readable, path):
            named.denied.append(path)
            return
        if may_write and (is_output or self.granted_for_writing(path)) and not path.startswith("/dev/"):
            named.targets.append(os.path.realpath(path))
        if path != text:
            named.rewritten[text] = path
        elif (real := os.path.realpath(path)) != os.path.normpath(path):
            named.rewritten[text] = real + "/" * text.endswith("/")  # the link itself may be out of the guest's sight
        if os.path.isfile(path):
            named.inputs[text] = path

    def _inside(self, text: str, name: str, is_output: bool, may_write: bool, named: Named) -> None:
        own = f"{self._work.path}/{name}"
        if self._work.has_own(name) and not os.path.isdir(own):
            if stat.S_ISREG(os.lstat(own).st_mode):
                named.inputs[text] = own
            return
        for base in self._bases:
            path = f"{base}/{name}"
            if (is_output and base == self._source) or not os.path.exists(path):
                continue
            if not _under(self.readable, path):
                named.denied.append(path)
                continue
            if os.path.isfile(path):
                named.inputs[text] = path
            self._show(base, name, MAX_COPY if is_output else SMALL if may_write else -1)
            self._show_companions(base, name, may_write)
            if is_output and os.path.islink(own) and not self.granted_for_writing(path):
                self._work.vacate(name)
            return
        self._prepare_for(name, is_output, may_write)

    def _prepare_for(self, name: str, is_output: bool, may_write: bool) -> None:
        """The name of no file may still be that of a new one, a pattern, or the prefix of an index."""
        self._work.forget(name)
        if "/" not in name and "*" not in name:
            return
        parent = os.path.dirname(name)
        for base in self._bases if parent else self._bases[:1]:
            if os.path.isdir(f"{base}/{parent}") and _under(self.readable, f"{base}/{parent}"):
                self._show_companions(base, name, may_write)
                is_output = is_output or bool(parent)
                break
        if is_output and not self._work.has_own(name):
            self._work.vacate(name)

    def _show_companions(self, base: str, name: str, may_write: bool) -> None:
        """Files that share a stem, such as `reads.bam.bai` and `reads.bai`, or that match a pattern."""
        parent, leaf = os.path.split(name)
        stem = os.path.splitext(leaf)[0] + "."
        listed = os.listdir(f"{base}/{parent}")
        found = fnmatch.filter(listed, leaf) if "*" in leaf and leaf.strip("*") + parent else []
        found += [other for other in listed if other.startswith(stem) and other != leaf]
        for other in found[:MAX_COMPANIONS]:
            with suppress(OSError):
                self._show(base, os.path.join(parent, other), SMALL if may_write and len(found) < 50 else -1)

    def _show(self, base: str, name: str, copy_up_to: int) -> None:
        if self._work.leads_out(name):
            return
        real = str(files.resolve_inside(self.readable, f"{base}/{name}"))
        if os.path.isdir(real):
            self._show_folder(base, name, real)
        elif self._work.has_own(name) or self._work.has_copy(name, stamp_of(os.stat(real))):
            return
        elif os.path.getsize(real) <= copy_up_to:
            with files.open_inside(self.readable, real) as source:
                self._work.copy(name, source.fileno())
        else:
            self._work.link(name, real)

    def _show_folder(self, base: str, name: str, real: str) -> None:
        """As real folders of links, so that new files can go there and a walk finds everything."""
        found: list[str] = []
        for parent, _, leaves in os.walk(f"{base}/{name}"):
            found += [os.path.relpath(f"{parent}/{leaf}", base) for leaf in leaves]
            if len(found) > MAX_COMPANIONS and not os.path.lexists(f"{self._work.path}/{name}"):
                self._work.link(name, real)
                return
        self._work.vacate(f"{name}/.")
        for each in found:
            with suppress(OSError):
                self._show(base, each, -1)


def stamps_at(targets: list[str]) -> dict[str, Stamp]:
    """The regular files that these names are, hold or begin: an output may be a file, a folder or a prefix."""
    stamps = {}
    for target in targets:
        near = glob.iglob(glob.escape(target) + "?*")
        under = (f"{parent}/{leaf}" for parent, _, leaves in os.walk(target) for leaf in leaves)
        for path in itertools.islice(itertools.chain([target], near, under), MAX_COMPANIONS):
            with suppress(OSError):
                if stat.S_ISREG((status := os.lstat(path)).st_mode):
                    stamps[path] = stamp_of(status)
    return stamps


def not_granted(path: str) -> str:
    folder = path if os.path.isdir(path) else os.path.dirname(os.path.realpath(path))
    return f"{path} is outside the folders that tools may read. Grant it with --read {folder}."


def _under(roots: Sequence[Path], path: str) -> bool:
    try:
        files.resolve_inside(roots, path)
    except OSError:
        return False
    return True
