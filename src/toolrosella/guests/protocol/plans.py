"""Where the host leaves what it found out about scripts and notebooks, for the guest that runs them."""

import hashlib
import re
from typing import Any, Container, Dict

SETTING = "_toolrosella_setting"  # the host has wrapped each setting's value in a call of this
FOR_CODE = "python-for-code"  # the folder of a toolkit with the libraries that were added for a caller's code
PLANS = "loose"  # a folder of the toolkit
PLANS_VARIABLE = "TOOLROSELLA_PLANS"  # names that folder, which the tracer's copy of the toolkit lacks
ORIGINALS = PLANS + "/originals"  # of the files that run on Python 2
OLD_SOURCE = "source-python2"  # the repository with its Python 2 files as they were given
MANY_FILES = 500  # from so many on, the writable copy of a repository is made once and kept
FAILING_CELLS = "failing-cells.json"


def plan_name(file: str) -> str:
    return hashlib.sha256(file.encode("utf-8")).hexdigest()[:16] + ".json"


def with_functions(piece: Dict[str, Any], given: Container[str]) -> Dict[str, Any]:
    """A piece of a script in which each of these functions gives way to the caller's, as soon as it is defined."""
    lines = re.split(r"\r\n?|\n", piece["source"])
    replaced = [each for each in piece.get("functions", ()) if each[0] in given]
    for name, first, last in sorted(replaced, key=lambda each: -each[2]):
        indent = lines[first - 1][: -len(lines[first - 1].lstrip())]
        is_free = last < len(lines) and not lines[last].strip()  # the later lines then keep their numbers
        lines[last : last + is_free] = ["{0}{1} = {2}({1!r}, {1})".format(indent, name, SETTING)]
    return dict(piece, source="\n".join(lines)) if replaced else piece
