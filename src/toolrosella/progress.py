"""How long work tells of its progress."""

from collections.abc import Callable

Progress = Callable[[str, str], None]  # (stage, what is happening now)


def quiet(stage: str, message: str) -> None:
    """The Progress that shows nothing."""
