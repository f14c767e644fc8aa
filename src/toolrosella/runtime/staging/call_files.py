"""One call's texts, and the ways to show a file that all kinds of name share."""

import os
from dataclasses import dataclass, field
from typing import Literal

from toolrosella.guests.protocol.stand_ins import result_name
from toolrosella.runtime.paths import Paths, entries_of, matches_of
from toolrosella.runtime.staging.mentions import mentioned_in
from toolrosella.secret_files import is_secret

MAX_SHOWN = 2000  # files that appear along with one name; a larger folder is linked whole
FEW = 50
SMALL = 8 << 20  # a tool that may write gets copies of files up to this size, and links to larger ones
MAX_COPY = 1 << 30

# What the evidence says of the parameter that a text is given to. A `target` is written anew, and never read.
Use = Literal["unknown", "word", "input", "output", "target"]
WRITTEN: tuple[Use, ...] = ("output", "target")


@dataclass
class Named:
    """What the texts of one call turned out to name."""

    inputs: dict[str, str] = field(default_factory=dict)  # text -> the regular file that it names
    folders: dict[str, str] = field(default_factory=dict)  # text -> the user's folder, or pattern, that it means
    rewritten: dict[str, str] = field(default_factory=dict)  # texts that no link can stand for
    names: set[str] = field(default_factory=set)  # each text as a name in the working directory, or as a real path
    outputs: set[str] = field(default_factory=set)  # those of them that are known to be written
    targets: list[str] = field(default_factory=list)  # places in granted folders that the call may write
    ambiguous: dict[str, list[str]] = field(default_factory=dict)  # names that code cannot open -> their meanings
    advice: list[str] = field(default_factory=list)  # for the case that the call fails

    def add(self, name: str, use: Use) -> None:
        self.names.add(name)
        if use in WRITTEN:
            self.outputs.add(name)


class CallFiles:
    def __init__(self, paths: Paths, may_write: bool, tries_prefixes: bool, is_program: bool, replay: bool) -> None:
        self.named = Named()
        self.tries_prefixes = tries_prefixes  # whether a bare word may begin the names of files
        self.paths, self.run = paths, paths.run
        self.may_write, self.is_program, self.replay = may_write, is_program, replay

    def show(self, name: str, source: str, may_copy: bool) -> None:
        if os.path.isdir(source) and not os.path.islink(source):
            self.run.show_folder(name, source)
        elif not (self.replay and self.run.has_unpublished(name)):
            self.run.show(name, source, SMALL if self.may_write and may_copy else -1)

    def show_input(self, text: str, name: str, source: str, use: Use) -> None:
        """With the files that share its stem, such as `reads.bam.bai` and `reads.bai`, and those that it mentions."""
        self.named.inputs[text] = source
        self.run.show(name, source, MAX_COPY if use == "output" else SMALL if self.may_write else -1)
        folder, leaf = os.path.split(source)
        stem = os.path.splitext(leaf)[0] + "."
        companions = [other for other in listed(folder) if other.startswith(stem)]
        companions += [] if use == "output" else mentioned_in(source, self.paths.readable)
        self._show_beside(os.path.dirname(name), folder, [other for other in companions if other != leaf])
        if use != "output" and "/" in name and source.endswith("/" + result_name(name)):
            # What it mentions may be relative to the working directory instead.
            root, base = name.removesuffix(result_name(name)), source.removesuffix("/" + result_name(name))
            self._show_beside(root, base, list(mentioned_in(source, self.paths.readable)))

    def _show_beside(self, place: str, folder: str, names: list[str]) -> None:
        found = [name for name in names if os.path.exists(f"{folder}/{name}")]
        for name in found:
            there = os.path.join(place, name)
            if there not in self.paths.work.latest and self.paths.may_read(f"{folder}/{name}"):
                self.show(there, f"{folder}/{name}", len(found) < FEW)

    def show_from(self, base: str, text: str, name: str, prefix: str, use: Use) -> bool:
        """Show a file, a folder, a pattern's matches or an index's parts under `prefix`, if `base` has any."""
        path = os.path.normpath(f"{base}/{name}")
        if os.path.isfile(path):
            self.show_input(text, prefix + name, path, use)
        elif os.path.isdir(path):
            self._show_folder(os.path.normpath(prefix + name), path)
        else:
            names = matches_of(base, name, MAX_SHOWN) if "*" in name else []
            if names == [] and ("/" in name or prefix):
                names = matches_of(base, name + ".*", MAX_SHOWN)
            if names is None:
                self.give_in_place(text, path)
            for each in names or ():
                self.show(prefix + each, f"{base}/{each}", False)
            return names != []
        return True

    def give_in_place(self, text: str, path: str) -> None:
        self.named.rewritten[text] = path + ("/" if text.endswith("/") else "")

    def make_way(self, name: str, use: Use) -> None:
        """A new file may go into any folder that the user has."""
        if parent := os.path.dirname(name):
            bases = [*self.paths.users, str(self.paths.work.path), *(self.paths.authors if self.replay else ())]
            if use in WRITTEN or any(os.path.isdir(f"{base}/{parent}") for base in bases):
                self.run.make_folder(parent)

    def _show_folder(self, name: str, path: str) -> None:
        if (entries := entries_of(path, MAX_SHOWN)) is None:
            self.run.link_folder(name, path)
            return
        self.run.make_folder(name)
        for entry in entries:
            self.show(os.path.normpath(f"{name}/{entry}"), f"{path}/{entry}", False)


def listed(folder: str) -> list[str]:
    try:
        return [name for name in os.listdir(folder) if not is_secret(f"{folder}/{name}")]
    except OSError:
        return []
