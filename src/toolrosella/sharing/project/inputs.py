"""The files that a project carries, and the relative paths that its scripts know them by."""

import hashlib
import os
import re
import shutil
from pathlib import Path

from msgspec.structs import replace

from toolrosella.errors import ToolRosellaError
from toolrosella.guests.protocol.values import rewrite
from toolrosella.runtime.history import Served
from toolrosella.runtime.journal import Entry, Input
from toolrosella.runtime.paths import entries_of, matches_of
from toolrosella.sandbox import files
from toolrosella.secret_files import is_secret
from toolrosella.sharing.dependence import codes_of
from toolrosella.sharing.script_files import is_inside, is_unchanged, of_the_authors, with_paths
from toolrosella.toolkit.model import AUTHORS, Json
from toolrosella.toolkit.store import Store

MAX_IN_A_FOLDER = 20_000


class ProjectInputs:
    """Scripts run among copies of the inputs, so a relative name stays as it is."""

    def __init__(self, entries: list[Entry], store: Store) -> None:
        self._entries, self._store = entries, store
        self._results = {path for entry in entries for path in entry.files}
        self._roots = _roots(entries)
        longest_first = "|".join(map(re.escape, sorted(self._roots, key=len, reverse=True)))
        self._under_a_root = re.compile(rf"""(?<![\w./-])({longest_first or "(?!)"})(/|(?=["']|$))""")

    def name_of(self, text: str, path: str = "") -> str:
        """`path` is where the text led."""
        if text.startswith(AUTHORS):
            return f"authors/{text.removeprefix(AUTHORS)}"
        return os.path.normpath(text if is_inside(text) else self._relative(path or text))

    def placed(self, entry: Entry, step: Served) -> Served:
        named = {text: file.path for text, file in entry.inputs.items()} | entry.folders
        named |= of_the_authors(entry, self._store)
        paths: dict[str, Json] = {text: self.name_of(text, path) for text, path in named.items() if not is_inside(text)}
        places = {paths.get(text, text): file.path if is_unchanged(file) else "" for text, file in entry.inputs.items()}

        moved = with_paths({"args": step.args, "items": step.items}, paths, paths)
        moved = rewrite(moved, lambda item: self._relative(item) if isinstance(item, str) else item)
        return replace(step, **moved, places=places)

    def copy_into(self, folder: Path) -> dict[str, str]:
        """Returns the SHA-256 of each, by its name."""
        hashes: dict[str, str] = {}
        for name, file in self._wanted():
            digest = _copy(file, folder / name) if name not in hashes else file.sha256 or hashes[name]
            if digest != (file.sha256 or digest) or hashes.setdefault(name, digest) != digest:
                raise ToolRosellaError(
                    f"{file.path} has changed since it was read, so a project would give other numbers.",
                    "Put it back as it was, or make the calls again.",
                )
        return hashes

    def folders_written(self) -> list[str]:
        """A call may have been given a folder that was there already."""
        names = (self.name_of(name) for entry in self._entries for name in entry.outputs)
        given = (self.name_of(text, path) for entry in self._entries for text, path in entry.folders.items())
        outside = (os.path.dirname(name) for name in names if name.startswith("outside/"))
        return sorted({*outside, *(name for name in given if not re.search(r"[*?\[]", name))} - {"", "."})

    def _wanted(self) -> list[tuple[str, Input]]:
        wanted, made = list[tuple[str, Input]](), set[str]()
        for entry in self._entries:
            wanted += ((self.name_of(text, f.path), f) for text, f in entry.inputs.items() if f.path not in made)
            folders = entry.folders | of_the_authors(entry, self._store)
            for text, place in ({} if codes_of(entry) else folders).items():
                inside = (pair for pair in _files_in(self.name_of(text, place), place) if pair[1] not in self._results)
                wanted += ((name, Input(path=path, size=0)) for name, path in inside)
            made.update(entry.files)
        return wanted

    def _relative(self, text: str) -> str:
        def short(found: re.Match[str]) -> str:
            root = self._roots[found[1]]
            return "" if root == "." and found[2] else root + found[2]

        return self._under_a_root.sub(short, text)


def _roots(entries: list[Entry]) -> dict[str, str]:
    """The relative name of each folder under which the session read or wrote."""
    named = [pair for entry in entries for pair in (*entry.inputs.items(), *entry.outputs.items())]
    pairs = [(os.path.normpath(text), file.path) for text, file in named if not text.startswith(AUTHORS)]
    roots = {path[: -len(name) - 1]: "." for name, path in pairs if is_inside(name) and path.endswith(f"/{name}")}
    others = {os.path.dirname(name if os.path.isabs(name) else path) for name, path in pairs if not is_inside(name)}
    others |= {re.split(r"/[^/]*[*?\[]", path)[0] for e in entries for t, path in e.folders.items() if not is_inside(t)}
    for number, folder in enumerate(sorted(others), 1):
        above = next((root for root in roots if f"{folder}/".startswith(f"{root}/")), None)
        roots[folder] = os.path.normpath(roots[above] + folder[len(above) :]) if above else f"outside/{number}"
    return {root: name for root, name in roots.items() if root.strip("/")}


def _files_in(name: str, place: str) -> list[tuple[str, str]]:
    """Those of a folder or a pattern, each with its name."""
    base = place if os.path.isdir(place) else re.split(r"/[^/]*[*?\[]", place)[0]
    if base == place:
        found, top = entries_of(place, MAX_IN_A_FOLDER), name
    else:
        pattern = place[len(base) + 1 :]
        found, top = matches_of(base, pattern, MAX_IN_A_FOLDER), name.removesuffix(pattern)
    if found is None:
        raise ToolRosellaError(f"{place} holds over {MAX_IN_A_FOLDER:,} files.", "Give the call a smaller folder.")
    inside = (each for each in found if Path(base, each).resolve().is_relative_to(Path(base).resolve()))
    return [(os.path.normpath(os.path.join(top, e)), f"{base}/{e}") for e in inside if os.path.isfile(f"{base}/{e}")]


def _copy(file: Input, target: Path) -> str:
    if is_secret(file.path):
        raise ToolRosellaError(f"{file.path} may hold secrets, so no project carries it.", "Use --script.")
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        with files.open_inside([Path(file.path).resolve().parent], file.path) as source, target.open("wb") as copy:
            shutil.copyfileobj(source, copy)
    except FileNotFoundError:
        raise ToolRosellaError(f"The input {file.path} is gone.", "Put it back, or make the calls again.") from None
    with target.open("rb") as written:
        return hashlib.file_digest(written, "sha256").hexdigest()
