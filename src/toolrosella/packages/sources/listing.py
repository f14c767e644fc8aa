"""Which files of a folder belong to its code, and a copy of those alone."""

import os
import re
import shutil
import stat
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pathspec import GitIgnoreSpec

from toolrosella.packages.source import check_size, left_out
from toolrosella.packages.sources import git
from toolrosella.sandbox.view import hidden_places, is_under
from toolrosella.secret_files import is_secret
from toolrosella.text import decode_text

_CLUTTER = re.compile(
    r"\.(git|hg|svn|tox|nox|eggs|ipynb_checkpoints|(mypy|pytest|ruff)_cache|DS_Store)|__pycache__|__MACOSX|node_modules"
    r"|toolrosella\.lock"  # a record of the code, which must not count as a change to it
)
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_Ignores = list[tuple[str, GitIgnoreSpec]]


@dataclass
class FolderContent:
    """Names are relative to `root`."""

    root: Path
    files: dict[str, os.stat_result] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)  # to the relative path of a place inside
    secrets: list[str] = field(default_factory=list)
    outward: list[str] = field(default_factory=list)

    def copy_to(self, folder: Path) -> list[str]:
        """Returns notes on what was left out."""
        unreadable = []
        for parent in {os.path.dirname(name) for name in (*self.files, *self.links)}:
            (folder / parent).mkdir(parents=True, exist_ok=True)
        for name, status in self.files.items():
            try:
                shutil.copyfile(self.root / name, folder / name)
            except (FileNotFoundError, PermissionError):
                unreadable.append(name)
                continue
            os.chmod(folder / name, 0o755 if status.st_mode & stat.S_IXUSR else 0o644)
            os.utime(folder / name, ns=(status.st_atime_ns, status.st_mtime_ns))  # or make would rebuild what is made
        for name, target in self.links.items():
            os.symlink(target, folder / name)
        return [
            *left_out("as they may hold secrets", self.secrets),
            *left_out("as they link to places outside the source", self.outward),
            *left_out("as they cannot be read", unreadable),
        ]


def list_folder(root: Path) -> FolderContent:
    listing, size = FolderContent(root), 0
    hidden = [place for place in hidden_places() if is_under(place, str(root)) and place != str(root)]
    verdicts: dict[str, bool] = {"": True}

    def is_wanted(folder: str) -> bool:
        if folder not in verdicts:
            verdicts[folder] = is_wanted(os.path.dirname(folder)) and _may_enter(f"{root}/{folder}", hidden)
        return verdicts[folder]

    for name in _candidates(str(root), hidden):
        # Git's index is the repository's to write, so its names are checked like an archive's.
        if not {"", ".", ".."} & set(name.split("/")) and is_wanted(os.path.dirname(name)):
            size += _add(listing, name)
            check_size(root, len(listing.files), size)
    return listing


def _add(listing: FolderContent, name: str) -> int:
    path, base = f"{listing.root}/{name}", os.path.basename(name)
    try:
        status = os.lstat(path)
    except OSError:
        return 0  # tracked, but not there
    if _CLUTTER.fullmatch(base):
        return 0
    if stat.S_ISLNK(status.st_mode):
        if is_under(target := os.path.realpath(path), str(listing.root)):
            listing.links[name] = os.path.relpath(target, os.path.dirname(path))
        else:
            listing.outward.append(name)
    elif stat.S_ISREG(status.st_mode):
        if not is_secret(path):
            listing.files[name] = status
            return status.st_size
        listing.secrets.append(name)
    return 0


def _may_enter(folder: str, hidden: list[str]) -> bool:
    name = os.path.basename(folder)
    if _CLUTTER.fullmatch(name) or (name.startswith(".") and is_secret(folder)) or folder in hidden:
        return False
    return not os.path.islink(folder) and not any(os.path.exists(f"{folder}/{mark}") for mark in _ENVIRONMENT_MARKS)


def _candidates(folder: str, hidden: list[str]) -> Iterator[str]:
    """Git knows best what is ignored, but says nothing of a folder that it does not track."""
    tracked = git.ask(Path(folder), "ls-files", "-z")
    if not tracked:
        yield from _walk(folder, "", [], hidden)
        return
    untracked = git.ask(Path(folder), "ls-files", "-z", "--others", "--exclude-standard")
    for name in sorted({name.rstrip("/") for name in (tracked + untracked).split("\0")} - {"", "."}):
        path = f"{folder}/{name}"
        if os.path.islink(path) or not os.path.isdir(path):
            yield name
        elif os.path.realpath(path) == path and _may_enter(path, hidden):  # a submodule, or another repository
            yield from (f"{name}/{inner}" for inner in _candidates(path, hidden))


def _walk(root: str, prefix: str, ignores: _Ignores, hidden: list[str]) -> Iterator[str]:
    try:
        entries = sorted(os.scandir(f"{root}/{prefix}"), key=lambda entry: entry.name)
    except PermissionError:
        return
    for entry in entries:
        if entry.name == ".gitignore" and entry.is_file(follow_symlinks=False):
            ignores = [(prefix, _patterns(Path(entry.path))), *ignores]
    for entry in entries:
        name = prefix + entry.name
        if not entry.is_dir(follow_symlinks=False):
            yield from () if _is_ignored(name, ignores) else (name,)
        elif not _is_ignored(f"{name}/", ignores) and _may_enter(f"{root}/{name}", hidden):
            yield from _walk(root, f"{name}/", ignores, hidden)


def _patterns(file: Path) -> GitIgnoreSpec:
    """Git passes over a line that is no pattern."""
    spec = GitIgnoreSpec.from_lines([])
    for line in decode_text(file.read_bytes()).splitlines():
        try:
            spec += GitIgnoreSpec.from_lines([line])
        except (ValueError, re.error):
            continue
    return spec


def _is_ignored(name: str, ignores: _Ignores) -> bool:
    """The nearest .gitignore that has a say decides."""
    verdicts = (spec.check_file(name.removeprefix(prefix)).include for prefix, spec in ignores)
    return next((verdict for verdict in verdicts if verdict is not None), False)
