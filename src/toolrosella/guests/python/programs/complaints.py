"""Error messages in what a program or script prints before it ends as if all were well."""

import re

MAX_LINE = 1000

# "Error: 1.2e-7" is a result, so a complaint must go on in words.
_COMPLAINT = re.compile(
    r"^\W*(?:[\w./+-]+: )?(?:(?:fatal )?error|fatal|\w+(?:Error|Exception))\b\s?[:!\]]"
    r"\W*(?!nan|inf|none)[^\W\d]\w*\W+[^\W\d]"
    r"|^\[E::|^Traceback \(most recent|^Exception in thread|: (?:invalid|illegal|unrecognized) option"
    r"|: (?:No such file or directory|command not found)$"
    r"|^\W*error (?:reading|opening|writing|loading|parsing|processing)\b"
    r"|^\W*(?:cannot|can't|could not|unable to|failed to) (?:open|read|find)",
    re.I | re.M,
)
# Standard error holds no results, so any line there that calls itself an error is one, behind a logger's prefix too.
_REPORT = re.compile(
    r"^(?:[\W\d]|(?<=\d)[TZ])*(?:[\w./+-]+(?::| -) )?(?i:(?:fatal )?error|fatal|critical)"
    r"(?! *[:=]? *[-+]?(?:\d*\.\d|\d+e|\d+ *%?$|nan|inf))(?:\W*$| *[:!\]|-]| [a-z]+ing | (?:in|on|at|while) )"
    r"|^[\W\d]*(?:ERROR|FATAL|CRITICAL) +[^\W\d]"
    # Fortran's STOP with a message exits with 0.
    r"|^STOP .*\b(?i:not|cannot|\w+n't|error|fail\w*|invalid|unknown|missing|must|wrong|too|unable|no)\b",
    re.M,
)
_SIGNS = "error|fatal|critical|exception|traceback|[e::| option|no such|not |n't | to |stop ".split("|")  # noqa: SIM905


class Complaints:
    """Hears a stream in pieces, however long it is, and keeps its first error message."""

    def __init__(self, is_standard_error: bool) -> None:
        self._patterns = (_COMPLAINT, _REPORT) if is_standard_error else (_COMPLAINT,)
        self._found = self._open_line = ""

    def hear(self, text: str) -> None:
        if not self._found:
            lines, _, rest = (self._open_line + text).rpartition("\n")
            self._found, self._open_line = self._first_in(lines), rest[:MAX_LINE]

    def first(self) -> str:
        return self._found or self._first_in(self._open_line)

    def _first_in(self, text: str) -> str:
        lowered = text.lower()
        lines = text.split("\n") if any(sign in lowered for sign in _SIGNS) else []
        found = (line for line in lines if any(pattern.search(line[:MAX_LINE]) for pattern in self._patterns))
        return next(found, "").strip()[:300]


def complaint_in(text: str, is_standard_error: bool = False) -> str:
    complaints = Complaints(is_standard_error)
    complaints.hear(text)
    return complaints.first()
