"""The Python worker of docs/guest-protocol.md."""

from .preparation import prepare

__all__ = ["prepare"]
