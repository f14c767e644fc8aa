"""What a run printed and wrote, without the places where that happened."""

import os
import re
from typing import Any, Dict, Iterable, List

from ..witness.contents import Contents
from ..witness.edition import EDITION

MAX_PLAIN = 4000


class Witnesses:
    """`folders` are dropped from paths, and each of `paths` becomes its base name."""

    def __init__(self, folders: Iterable[str], paths: Iterable[str]) -> None:
        paths = list(paths)
        self._names = {os.path.basename(path.rstrip("/")) for path in paths}
        parents = {os.path.dirname(path.rstrip("/")) for path in paths} | set(folders)
        prefixes = sorted((parent + "/" for parent in parents if parent.strip("/")), key=len, reverse=True)
        self._prefix = re.compile("(?<![\\w/])(?:{})+".format("|".join(map(re.escape, prefixes + ["./"]))))

    def of(self, stdout: str, files: List[str], void: str) -> Dict[str, Any]:
        if EDITION == 1:
            from ..witness.first_edition.programs import FirstWitnesses

            return FirstWitnesses(self._prefix).of(stdout, files, void)
        contents = Contents(self._portable)
        witness = {"edition": EDITION, "value": contents.of(stdout), "files": contents.by_name(files), "void": void}
        return witness if files else dict(witness, plain=self._plain(stdout))

    def _portable(self, text: str) -> str:
        return self._prefix.sub("", text) if "/" in text else text

    def _plain(self, stdout: str) -> List[str]:
        with open(stdout, "rb") as file:
            text = file.read(MAX_PLAIN + 1).decode("latin-1")
        is_plain = len(text) <= MAX_PLAIN and re.fullmatch(r"[\t\n -~]*", text) and self._portable(text) == text
        return [text] if is_plain and not any(name in text for name in self._names) else []
