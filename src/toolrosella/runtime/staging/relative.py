"""A relative name means an earlier result, or the user's file as it is now. Where it could mean two, it is refused."""

import fnmatch
import glob
import os
import re
from contextlib import suppress
from typing import NoReturn

from toolrosella.runtime.calls import CallError
from toolrosella.runtime.paths import distinct, entries_of, matches_of, not_granted
from toolrosella.runtime.staging.call_files import FEW, MAX_SHOWN, CallFiles, Use
from toolrosella.runtime.workfolder import stamp_at
from toolrosella.toolkit.model import AUTHORS


def expose(stage: CallFiles, text: str, name: str, use: Use) -> None:
    stage.named.add(name, use)
    if stage.run.remove_unfinished(lambda each: name in (".", each) or each.startswith(name + "/") or fits(each, name)):
        stage.named.advice.append(f"What a failed call wrote as {text} is unfinished, so that name does not mean it.")
    if use == "target":
        stage.run.remove(name)
        stage.make_way(name, use)
        return
    meanings = stage.paths.meanings(name) if name != "." else [stage.paths.directory]
    if any(map(os.path.isfile, meanings)):
        _file(stage, text, name, meanings, use)
    elif meanings or name in stage.paths.work.folders:
        _folder(stage, text, name, meanings, use)
    else:
        _absent(stage, text, name, use)


def _file(stage: CallFiles, text: str, name: str, meanings: list[str], use: Use) -> None:
    if not _is_one(stage, text, meanings, use):
        return
    stage.show_input(text, name, meanings[0], use)
    stem = os.path.splitext(name)[0] + "."
    for other, path in stage.paths.work.latest.items():
        if other.startswith(stem) and other != name and os.path.isfile(path):
            stage.show(other, path, True)


def _folder(stage: CallFiles, text: str, name: str, meanings: list[str], use: Use) -> None:
    """As in one process, it holds the user's files and the results that were written into it."""
    own = [path for path in meanings if not stage.paths.is_in_work(path)]
    if own and not _is_one(stage, text, own, use):
        return
    names = {each for each in stage.paths.work.latest if name == "." or each.startswith(name + "/")}
    if own == meanings and own and not names and (use == "input" or (use == "unknown" and "/" in text)):
        stage.named.folders[text] = os.path.join(own[0], "") if text.endswith("/") else own[0]
    for folder in meanings:
        if (entries := entries_of(folder, MAX_SHOWN)) is not None:
            names.update(os.path.normpath(f"{name}/{entry}") for entry in entries)
        elif names or len(meanings) > 1:
            _refuse_large(text, folder)
        else:
            _give_whole(stage, text, name, folder)
            return
    stage.run.make_folder(name)
    inner = _show_all(stage, text, sorted(names), name, meanings)
    for folder in meanings:
        stage.run.show_folder(name, folder)
    stage.run.mirrored[name] = {folder: stamp_at(folder) for folder in (*meanings, *inner)}


def _give_whole(stage: CallFiles, text: str, name: str, folder: str) -> None:
    if name == ".":
        stage.give_in_place(text, folder)
    else:
        stage.run.link_folder(name, folder)


def _absent(stage: CallFiles, text: str, name: str, use: Use) -> None:
    """The name of no file may still be that of a new one, a pattern, or the prefix of an index."""
    stage.run.remove(name)
    is_like_a_name = "/" in name or use in ("input", "output") or stage.is_program
    if "*" in name or ((is_like_a_name or "." in name) and re.search(r"[?\[]", name)):
        _pattern(stage, text, name, name, use)
    elif is_like_a_name:
        _pattern(stage, text, name, name + ".*", "word")
    elif stage.tries_prefixes and "." not in name:
        with suppress(CallError):  # far more likely it is a title or a label, which cannot be given otherwise
            _pattern(stage, text, name, glob.escape(name) + ".*", "word")
    stage.make_way(name, use)
    may_be_a_sample = use != "output" and ("." in name or is_like_a_name)
    if may_be_a_sample and any(os.path.exists(f"{base}/{name}") for base in stage.paths.authors):
        stage.named.advice.append(f"You have no {text}. The authors' own file is named {AUTHORS}{text}.")


def _pattern(stage: CallFiles, text: str, name: str, pattern: str, use: Use) -> None:
    work = stage.paths.work
    found = {base: matches_of(base, pattern, MAX_SHOWN) for base in stage.paths.users}
    bases = distinct(base for base, names in found.items() if names != [])
    places = [os.path.normpath(f"{base}/{os.path.dirname(name.partition('*')[0])}") for base in bases]
    if bases and not _is_one(stage, text, places, use):
        return
    results = [each for each in work.latest if fits(each, pattern)]
    results += [each for base in work.earlier for each in matches_of(base, pattern, MAX_SHOWN) or ()]
    users = found[bases[0]] if bases else []
    if bases and not results and use != "output" and (use == "input" or re.search(r"/|\.\w", text)):
        stage.named.folders[text] = f"{glob.escape(bases[0])}/{text}"
    if users is not None:
        _show_all(stage, text, sorted({*results, *users}), ".", [*bases, *work.earlier])
    elif results:
        _refuse_large(text, f"{bases[0]}/{name}")
    else:
        stage.give_in_place(text, f"{bases[0]}/{name}")


def _show_all(stage: CallFiles, text: str, names: list[str], root: str, folders: list[str]) -> list[str]:
    """Show what these folders, and the results, hold under each name. Returns the folders among that."""
    inner: list[str] = []
    for name in names:
        inside = os.path.relpath(name, root)
        found = stage.paths.meanings(name, [os.path.normpath(f"{folder}/{inside}") for folder in folders])
        if len(found) > 1 and any(map(os.path.isfile, found)):
            cause = f"{text} holds {name}, which could mean {found[0]} or {found[1]}."
            raise CallError("AmbiguousName", f"{cause} Give the absolute path of the folder you mean.")
        for source in found:
            stage.show(name, source, len(names) < FEW)
        inner += filter(os.path.isdir, found)
    return inner


def _is_one(stage: CallFiles, text: str, meanings: list[str], use: Use) -> bool:
    """Whether the text means one thing that may be read. If not, it is refused, unless it may be a mere word."""
    is_bare = not re.search(r"/|\.\w", text)
    if len(meanings) > 1:
        both = " or ".join(meanings[:3])
        error = CallError("AmbiguousName", f"{text} could mean {both}. Give the absolute path of the one you mean.")
        is_harmless = is_bare and use == "word"
    elif not stage.paths.may_read(meanings[0]):
        error = CallError("PermissionError", not_granted(meanings[0]))
        # A new file of that name lands in the work folder, and costs the user nothing.
        is_harmless = use == "output" or (is_bare and use != "input")
    else:
        return True
    if not is_harmless:
        raise error
    stage.named.advice.append(error.cause)
    stage.run.remove(os.path.normpath(text))
    stage.make_way(os.path.normpath(text), use)
    return False


def _refuse_large(text: str, path: str) -> NoReturn:
    cause = f"{text} could mean {path}, which has over {MAX_SHOWN:,} files, or earlier results."
    raise CallError("AmbiguousName", f"{cause} Give the absolute path of the one you mean.")


def fits(name: str, pattern: str) -> bool:
    return fnmatch.fnmatchcase(name, pattern) and ("**" in pattern or name.count("/") == pattern.count("/"))
