"""Which existing files one call may replace."""

import os
import re
from collections.abc import Iterable

from toolrosella.runtime.paths import Paths
from toolrosella.runtime.staging import Named


class Replacing:
    """An earlier result, if the call or one of its objects was given its name. Any other file, with the user's yes."""

    def __init__(self, paths: Paths, named: Named, remembered: Iterable[str], is_granted: bool) -> None:
        self.approved: set[str] = set()
        self.is_granted = is_granted
        self._paths, self._work = paths, paths.work
        self._names, self._outputs = {*named.names, *remembered}, named.outputs

    def allows(self, path: str) -> bool:
        if path in self.approved:
            return True
        if self._work.is_result(path):
            return self._is_named(path) or self._is_named(self._work.names.get(path, ""))
        return self.is_granted

    def foreseen(self) -> list[str]:
        """The user's own files that the call is known to write."""
        places = (name if os.path.isabs(name) else self._paths.place_for(name) for name in sorted(self._outputs))
        return [place for place in places if os.path.isfile(place) and not self._work.is_result(place)]

    def _is_named(self, name: str) -> bool:
        """An output may be a prefix, as `run` is of `run.log` and `run_1.csv`."""
        return name in self._names or any(
            name[: found.start()] in self._outputs for found in re.finditer("[._-]", name)
        )
