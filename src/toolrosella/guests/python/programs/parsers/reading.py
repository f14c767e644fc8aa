"""Notice that a program looks at its command line, whichever code does so for it."""

import sys
from typing import Any, Callable, Iterator, List


def watched(words: List[str], repository: str, noticed: Callable[[], None]) -> List[str]:
    """A stand-in for `sys.argv`. Libraries measure and copy it for their own ends, which does not count."""

    def look(is_sure: bool) -> None:
        file = str(sys._getframe(2).f_globals.get("__file__"))
        if is_sure or file.startswith(repository):
            noticed()

    class Watched(List[str]):
        def __getitem__(self, place: Any) -> Any:
            if place != 0:
                look(getattr(place, "start", place) is not None)
            return super().__getitem__(place)

        def __iter__(self) -> Iterator[str]:
            look(False)
            return super().__iter__()

        def __len__(self) -> int:
            look(False)
            return super().__len__()

        def __contains__(self, word: object) -> bool:
            look(False)
            return super().__contains__(word)

    return Watched(words)
