"""Names that lead out of the working directory. The tool is given the place itself wherever it can use that."""

import hashlib
import os

from toolrosella.guests.protocol.stand_ins import OF_INPUTS, OF_THE_WORK
from toolrosella.runtime.calls import CallError
from toolrosella.runtime.paths import not_granted
from toolrosella.runtime.staging.call_files import MAX_SHOWN, WRITTEN, CallFiles, Use, listed


def expose(stage: CallFiles, text: str, use: Use) -> None:
    paths, path = stage.paths, stage.paths.absolute(text)
    if path.startswith(("/dev/", f"{stage.run.path}/")):
        return
    real = os.path.realpath(path)
    stage.named.add(real, use)
    if stage.may_write and paths.is_in_work(real) and not paths.granted_for_writing(real):
        _in_the_work_folder(stage, text, real, use)
    elif use in WRITTEN and not paths.may_write(path):
        flag = "--allow overwrite" if paths.granted_for_writing(path) else f"--write {os.path.dirname(path)}"
        cause = f"{text} is outside the folders that tools may write."
        advice = f"Give a relative name, which lands in the work folder, or grant the folder with {flag}."
        raise CallError("PermissionError", f"{cause} {advice}")
    elif not (use in WRITTEN or paths.granted_for_writing(path) or os.path.exists(path)):
        _pattern(stage, text, path)
    elif paths.may_read(path):
        _in_place(stage, text, path, real, use)
    elif os.path.isfile(path) or use == "input":
        raise CallError("PermissionError", not_granted(path))
    else:
        stage.named.advice.append(not_granted(path))


def _in_place(stage: CallFiles, text: str, path: str, real: str, use: Use) -> None:
    if stage.may_write and (use in WRITTEN or stage.paths.granted_for_writing(path)):
        stage.named.targets.append(real)
    if real != os.path.normpath(text):  # a link on the way may be out of the guest's sight
        stage.give_in_place(text, real)
    if os.path.isfile(path):
        stage.named.inputs[text] = path
        if stage.is_program and stage.may_write and not stage.paths.may_write(path):
            _beside_its_siblings(stage, text, real)


def _pattern(stage: CallFiles, text: str, path: str) -> None:
    """In a folder that the guest cannot see, a pattern would quietly match nothing."""
    folder = os.path.dirname(path.partition("*")[0])
    if "*" not in path or folder == "/" or not os.path.isdir(folder):
        return
    if not stage.paths.may_read(folder):
        raise CallError("PermissionError", not_granted(folder))
    stage.give_in_place(text, os.path.realpath(folder) + path[len(folder) :])


def _in_the_work_folder(stage: CallFiles, text: str, real: str, use: Use) -> None:
    """Tools cannot write there, so they get a stand-in, and what they write is brought back."""
    work = str(stage.paths.work.path)
    name = os.path.relpath(real, work)
    stand_in = os.path.normpath(OF_THE_WORK + name)
    if not stage.paths.may_read(real):
        raise CallError("PermissionError", not_granted(real))
    stage.run.remove_unfinished(lambda each: each == stand_in or each.startswith(stand_in + "/"))
    if use == "target" or not stage.show_from(work, text, name, OF_THE_WORK, use):
        stage.run.remove(stand_in)
    if use in WRITTEN or os.path.isdir(os.path.dirname(real)):
        stage.run.make_folder(os.path.dirname(stand_in) or ".")
    if text not in stage.named.rewritten:
        stage.give_in_place(text, f"{stage.run.path}/{stand_in}")


def _beside_its_siblings(stage: CallFiles, text: str, real: str) -> None:
    """Many programs write beside their input, whose folder the user granted only for reading."""
    folder, leaf = os.path.split(real)
    siblings = listed(folder) if stage.paths.may_read(folder) else []
    if len(siblings) > MAX_SHOWN:
        return
    stand_in = OF_INPUTS + hashlib.sha256(os.fsencode(folder)).hexdigest()[:8]
    for other in {leaf, *siblings}:
        stage.run.show(f"{stand_in}/{other}", f"{folder}/{other}", -1)
    stage.give_in_place(text, f"{stage.run.path}/{stand_in}/{leaf}")
