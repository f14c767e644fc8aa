"""How a session's script names the files that its calls named. Nothing keeps a script from writing over them."""

import hashlib
import json
import os
import re

from msgspec.structs import replace

from toolrosella.errors import ToolRosellaError
from toolrosella.guests.protocol.values import rewrite
from toolrosella.runtime.history import Served
from toolrosella.runtime.journal import Entry, Input
from toolrosella.runtime.values import strings, substitute
from toolrosella.sharing.dependence import codes_of
from toolrosella.toolkit.model import AUTHORS, Json, JsonObject, Tool
from toolrosella.toolkit.store import Store

_QUOTED = re.compile(r"""(["'])([^"'\n]*)\1""")
_PRIVATE_COPY = ("folders", "wholes")  # keys of a worker's `loose` that let code run in another folder


class ScriptFiles:
    """Asked about each entry in order."""

    def __init__(self, entries: list[Entry], tools: dict[str, Tool], store: Store) -> None:
        self._later, self._tools, self._store = list(entries), tools, store
        self._relative: set[str] = set()  # results that the script writes under the names that they had
        self._elsewhere: set[str] = set()  # results that it writes too, but in another folder
        self._count = 0
        self._with_own_folders = {
            name
            for name in {entry.toolkit for entry in entries}
            for spec in store.open(name).manifest.workers.values()
            if any(key in spec.config.get("loose", ()) for key in _PRIVATE_COPY)
        }

    def placed(self, entry: Entry, step: Served) -> Served:
        paths, places, copies = self._of(entry)
        needs = {}
        if codes_of(entry):  # which keeps its relative names, since it may put them together
            needs = {text: _path(file) for text, file in entry.inputs.items() if is_inside(text) and text in paths}
            if replaced := needs.keys() & entry.outputs.keys():
                cause = f"Code wrote {min(replaced)} after reading it, and a script would replace your file."
                raise ToolRosellaError(cause, "Use `toolrosella history --project DIR`, which works on copies.")
        in_code = {text: path for text, path in paths.items() if not is_inside(text)}
        args = with_paths(step.args, paths, in_code)
        return replace(step, args=args, items=substitute(step.items, paths), places=places, copies=copies, needs=needs)

    def _of(self, entry: Entry) -> tuple[dict[str, Json], dict[str, str], dict[str, str]]:
        """The path for each text, and a `Served` step's `places` and `copies`."""
        paths: dict[str, Json] = of_the_authors(entry, self._store)
        paths |= {text: path for text, path in entry.folders.items() if not _writes_into(entry, text)}
        places, copies, words = {}, {}, self._words(entry)
        for text, file in entry.inputs.items():
            if text in words:
                continue
            if not os.path.isabs(text) and self._is_own(file):
                places[text] = file.path if is_unchanged(file) else ""
            elif result := self._written_for(text, file):
                self._count += 1
                paths[text] = f"{os.path.dirname(result)}/script-{self._count}-{os.path.basename(file.path)}"
                places[paths[text]] = copies[paths[text]] = _path(file)
            else:
                paths[text] = _path(file)
        (self._relative if self._writes_here(entry) else self._elsewhere).update(entry.files)
        del self._later[0]
        return paths, places, copies

    def _is_own(self, file: Input) -> bool:
        return file.path in self._relative or (file.path in self._elsewhere and not is_unchanged(file))

    def _written_for(self, text: str, file: Input) -> str:
        """A result that the library alone would put over this input, or beside it in the toolkit."""
        leaf = "/" + os.path.basename(file.path)
        entry, *later = self._later
        handles = {entry.step.name, entry.built_self} - {None, ""}
        by_its_object = (each for each in later if handles & set(strings(each.step.args)))
        results = [path for each in (entry, *by_its_object) for path in each.files if path != file.path]
        beside = os.path.splitext(leaf)[0] + "." if text.startswith(AUTHORS) else "\0"
        return next((path for path in results if path.endswith(leaf) or beside in path), "")

    def _writes_here(self, entry: Entry) -> bool:
        """Rather than beside an input, or in a folder of the repository."""
        stems = tuple(os.path.splitext(os.path.basename(file.path))[0] + "." for file in entry.inputs.values())
        named = {os.path.basename(text) for text in strings(entry.step.args) if text not in entry.inputs}
        leaves = {os.path.basename(path) for path in entry.files} - named
        own = {os.path.basename(file.path) for file in entry.inputs.values() if file.path in self._relative}
        return entry.toolkit not in self._with_own_folders and not any(leaf.startswith(stems) for leaf in leaves - own)

    def _words(self, entry: Entry) -> set[str]:
        """Labels that a file merely happened to be named like."""
        takes = tool.binding.get("takes", {}) if (tool := self._tools.get(entry.step.tool)) else {}
        texts = (value for name, value in entry.step.args.items() if takes.get(name) == ["str"])
        return {text for text in texts if isinstance(text, str) and not re.search(r"[/.:]", text)}


def with_paths(args: JsonObject, paths: dict[str, Json], in_code: dict[str, Json]) -> JsonObject:
    """`in_code` are for the texts that stand in quotes in code."""

    def changed(value: Json) -> Json:
        if not isinstance(value, str):
            return value
        if value in paths or not in_code:
            return paths.get(value, value)
        return _QUOTED.sub(lambda text: _quoted(in_code[text[2]]) if text[2] in in_code else text[0], value)

    return rewrite(args, changed)  # type: ignore[no-any-return]


def _quoted(path: str) -> str:
    return json.dumps(path, ensure_ascii=False)


def is_inside(text: str) -> bool:
    return not os.path.normpath(text).startswith(("/", "..", "~", AUTHORS))


def _writes_into(entry: Entry, folder: str) -> bool:
    return any(f"/{os.path.normpath(folder)}/" in path for path in entry.files)


def of_the_authors(entry: Entry, store: Store) -> dict[str, Json]:
    """Their folders too, which the journal does not list among the inputs."""
    toolkit = store.open(entry.toolkit)
    texts = [*strings(entry.step.args), *entry.inputs]
    names = [text for text in texts if text.startswith(AUTHORS)]
    places = ((text, base / text.removeprefix(AUTHORS)) for text in names for base in (toolkit.source, toolkit.files))
    return {text: str(place) for text, place in places if os.path.exists(place)}


def _path(file: Input) -> str:
    """For one that is gone, the script fails by itself."""
    if os.path.exists(file.path) and not is_unchanged(file):
        raise ToolRosellaError(
            f"{file.path} has changed since it was read, so a script would give other numbers.",
            "Put it back as it was, or make the calls again and write the script of that session.",
        )
    return file.path


def is_unchanged(file: Input) -> bool:
    if not os.path.isfile(file.path) or os.path.getsize(file.path) != file.size:
        return False
    if not file.sha256:
        return True
    with open(file.path, "rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest() == file.sha256
