"""Did a program do its work? Many exit with 0 when they did not."""

import filecmp
import os
import re
import signal
from typing import Dict, List

from .failure import Failure
from .running import Exit, head, tail

SHORT_OUTPUT = 2000
MESSAGE_CHARACTERS = 2500

# "Error: 1.2e-7" is a result, so a complaint must go on in words.
_COMPLAINT = re.compile(
    r"^\W*(?:[\w./+-]+: )?(?:(?:fatal )?error|fatal|\w+(?:Error|Exception))\b\s?[:!\]]"
    r"\W*(?!nan|inf|none)[^\W\d]\w*\W+[^\W\d]"
    r"|^\[E::|^Traceback \(most recent|^Exception in thread|: (?:invalid|illegal|unrecognized) option"
    r"|: (?:No such file or directory|command not found)$"
    r"|^\W*(?:cannot|can't|could not|unable to|failed to) (?:open|read|find)",
    re.I | re.M,
)
_USAGE = re.compile(r"^\s*(?:usage|syntax)\s*:", re.I | re.M)
_NO_WRITING = re.compile(
    r"read-only|permission|(?:unable to|cannot|can't|could not|failed to) (?:open|create|write)", re.I
)
_FAILURE_NOTE = re.compile(rb"[A-Za-z ,:'\"]*\b(?:failed|failure|error)\b[A-Za-z ,:'\"]*[.!]?\s*", re.I)


def check(name: str, end: Exit, stdout: str, files: Dict[str, str], promised: Dict[str, List[str]]) -> None:
    """Raise Failure unless there is reason to trust the run.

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
    _check_words(name, end, printed if os.path.getsize(stdout) <= SHORT_OUTPUT else None, list(files.values()))


def _check_words(name: str, end: Exit, printed: "str | None", files: List[str]) -> None:
    if printed is None or any(map(_has_substance, files)):
        return
    notes = [head(path, 200).decode("ascii") for path in files if os.path.getsize(path)]
    only_complained = _COMPLAINT.search(printed) or (_COMPLAINT.search(end.stderr) and (files or not printed.strip()))
    if notes or only_complained:
        said = _said(end, "\n".join([printed.strip()] + notes), always=True)
        raise Failure("ProgramError", f"{name} exited with status 0 but reported a failure.{said}")
    if _USAGE.search(printed or end.stderr):
        raise Failure("UsageError", f"{name} only printed how it is used.{_said(end, printed, always=True)}")


def complaint(end: Exit, stdout: str) -> str:
    """An error message that a program printed before it went on."""
    for text in (end.stderr, tail(stdout, SHORT_OUTPUT)):
        found = _COMPLAINT.search(text)
        if found:
            start = text.rfind("\n", 0, found.end() - 1) + 1
            return text[start:].split("\n")[0][:300]
    return ""


def could_not_write(failure: Failure) -> bool:
    return failure.kind in ("ExitStatus", "ProgramError") and _NO_WRITING.search(str(failure)) is not None


def why_void(end: Exit, stdout: str, files: List[str], inputs: List[str], was_given_something: bool) -> str:
    if complaint(end, stdout):
        return "it printed an error message"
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
    return "" if printed.strip() else "it printed nothing and wrote no file"


def fulfils(path: str, output: str) -> bool:
    """Programs also take the name of an output as a prefix, a stem or a folder."""
    stem = os.path.splitext(os.path.basename(output.rstrip("/")))[0]
    return output in ("-", ".", "./", "stdout") or output.startswith("/dev/") or stem in path


def _has_substance(path: str) -> bool:
    size = os.path.getsize(path)
    return size > 200 or (size > 0 and not _FAILURE_NOTE.fullmatch(head(path, 200)))


def _said(end: Exit, printed: str, always: bool = False) -> str:
    wanted = always or not end.stderr.strip() or _COMPLAINT.search(printed)
    text = "\n".join(filter(None, (printed.strip() if wanted else "", end.stderr.strip())))
    if len(text) > MESSAGE_CHARACTERS:
        text = text[:500] + "\n[...]\n" + text[500 - MESSAGE_CHARACTERS :]
    return "\n" + text if text else " It gave no message."


def _signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:
        return f"signal {number}"
