"""Did a program do its work? Many exit with 0 when they did not."""

import filecmp
import os
import re
import signal
from typing import Dict, List

from ...protocol.failure import Failure
from .complaints import MAX_LINE, Complaints, complaint_in
from .running import Exit, head, tail

SHORT_OUTPUT = 2000
MESSAGE_CHARACTERS = 2500

_USAGE = re.compile(r"^\s*(?:usage|syntax)\s*:", re.I | re.M)
_GIVING_UP = re.compile(
    r"\b(?:file|directory|folder|path)\b.*\b(?:does(?:n't| not) exist|not (?:be )?found|is missing)\b"
    r"|\bno such (?:file|directory|folder)\b|\b(?:aborting|aborted)\W*$",
    re.I,
)
_FAILURE_NOTE = re.compile(rb"[A-Za-z ,:'\"]*\b(?:failed|failure|error)\b[A-Za-z ,:'\"]*[.!]?\s*", re.I)


def check(name: str, end: Exit, stdout: str, files: Dict[str, str], promised: Dict[str, List[str]]) -> None:
    """Raise Failure unless it ended well.

    `files` maps the names of those written to their paths, and `promised` parameters to the outputs that they name.
    """
    printed = tail(stdout, SHORT_OUTPUT)
    if end.timed_out:
        raise Failure("Timeout", f"{name} timed out after {end.seconds:.0f} s.")
    if end.code < 0:
        raise Failure("Signal", f"{name} was killed by {_signal_name(-end.code)}.{_said(end, printed)}")
    if end.code:
        raise Failure("ExitStatus", f"{name} exited with status {end.code}.{_said(end, printed)}")
    for parameter, outputs in promised.items():
        for output in outputs:
            if not any(fulfils(path, output) for path in files):
                missing = f"{name} exited with status 0 but did not write {output}, which {parameter} names."
                raise Failure("MissingOutput", missing + _said(end, printed))


def check_output(name: str, end: Exit, stdout: str, files: List[str]) -> None:
    """Raise Failure if it reported an error, or made nothing."""
    printed, has_work = tail(stdout, SHORT_OUTPUT), any(map(_has_substance, files))
    is_brief = not has_work and os.path.getsize(stdout) <= SHORT_OUTPUT
    notes = [head(path, 200).decode("ascii").strip() for path in files if is_brief]
    reported = end.complaint or _complaint_in_file(stdout) or " ".join(filter(None, notes))
    if not has_work:  # before any result, such words may only tell of a fallback; as the last, they are the end
        last_line = (printed.strip() or end.stderr.strip()).rpartition("\n")[2][-MAX_LINE:].strip()
        reported = reported or (last_line if _GIVING_UP.search(last_line) else "")
    if reported:
        message = f"{name} exited with status 0 but reported a failure: {reported}\nMend its cause, and call again."
        raise Failure("ProgramError", message + _said(end, printed, always=True))
    if is_brief and _USAGE.search(printed or end.stderr):
        raise Failure("UsageError", f"{name} only printed how it is used.{_said(end, printed, always=True)}")
    # Beside empty files, only a figure such as "0 hits" shows that they are the answer.
    if is_brief and not re.search(r"\d" if files else r"\S", printed):
        made = "only empty files" if files else "no file and printed no result"
        raise Failure("NoOutput", f"{name} wrote {made}. Check its input and arguments.{_said(end, printed)}")


def _complaint_in_file(path: str) -> str:
    complaints = Complaints(is_standard_error=False)
    with open(path, "rb") as file:
        for chunk in iter(lambda: file.read(1 << 16), b""):
            complaints.hear(chunk.decode("utf-8", "replace"))
    return complaints.first()


def why_void(stdout: str, files: List[str], inputs: List[str], was_given_something: bool) -> str:
    made = [path for path in files + [stdout] if os.path.getsize(path)]
    if len(made) == 1 and any(filecmp.cmp(made[0], path, shallow=False) for path in inputs):
        return "its output is its input"
    if any(map(_has_substance, files)):
        return ""
    printed = head(stdout, SHORT_OUTPUT).decode("utf-8", "replace")
    if _USAGE.search(printed):
        return "it printed its usage text"
    if files and len(printed) < 200:
        return "the files that it wrote are empty"
    if not was_given_something and not re.search(r"\d", printed) and printed.strip().count("\n") < 2:
        return "it was given nothing, and printed only a few words"
    return ""


def fulfils(path: str, output: str) -> bool:
    """Programs also take the name of an output as a prefix, a stem or a folder."""
    stem = os.path.splitext(os.path.basename(output.rstrip("/")))[0]
    return output in ("-", ".", "./", "stdout") or output.startswith("/dev/") or stem in path


def _has_substance(path: str) -> bool:
    size = os.path.getsize(path)
    return size > 200 or (size > 0 and not _FAILURE_NOTE.fullmatch(head(path, 200)))


def _said(end: Exit, printed: str, always: bool = False) -> str:
    wanted = always or not end.stderr.strip() or complaint_in(printed)
    text = "\n".join(filter(None, (printed.strip() if wanted else "", end.stderr.strip())))
    if len(text) > MESSAGE_CHARACTERS:
        text = text[:500] + "\n[...]\n" + text[500 - MESSAGE_CHARACTERS :]
    return "\n" + text if text else " It gave no message."


def _signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:
        return f"signal {number}"
