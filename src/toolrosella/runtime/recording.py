"""What the journal keeps of a call's files and result, so that a rerun can be given the same and be compared."""

import os
from collections.abc import Iterable, Mapping

from toolrosella.runtime.journal import Entry, describe_inputs
from toolrosella.runtime.paths import Paths
from toolrosella.sandbox.view import is_under
from toolrosella.toolkit.model import JsonObject

MAX_OUTPUTS = 200


def note_outcome(entry: Entry, content: JsonObject, paths: Paths) -> None:
    """`content` is the reply's."""
    entry.result, entry.stdout = content.get("result"), content.get("stdout", "")
    written = {paths.work.names.get(path, path): path for path in content.get("files", ())[:MAX_OUTPUTS]}
    entry.outputs = describe_inputs(written, paths.readable)


def note_read(entry: Entry, texts: Iterable[str], earlier: Mapping[str, str], paths: Paths) -> None:
    """Adds the files among these names and paths to its inputs. `earlier` has the latest results before the call."""
    names = dict.fromkeys(text.removeprefix(f"{paths.run.path}/") for text in texts if "\0" not in text)
    known = entry.inputs.keys() | {os.path.normpath(text) for text in entry.inputs}
    found = {name: path for name in names if name not in known and (path := _file_for(name, earlier, paths))}
    known_paths = {file.path for file in entry.inputs.values()}
    new = {name: path for name, path in found.items() if name != path or path not in known_paths}
    entry.inputs |= describe_inputs(new, paths.readable)


def _file_for(name: str, earlier: Mapping[str, str], paths: Paths) -> str:
    if name in earlier:
        return earlier[name]
    places = [name] if os.path.isabs(name) else [f"{base}/{name}" for base in (*paths.work.earlier, *paths.users)]
    toolkit = os.path.dirname(paths.authors[0])
    for path in map(os.path.normpath, filter(os.path.isfile, places)):
        is_new = paths.work.is_result(path) and path not in earlier.values()
        if not is_new and not is_under(path, toolkit) and paths.may_read(path):
            return path
    return ""
