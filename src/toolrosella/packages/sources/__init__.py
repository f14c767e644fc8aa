"""Getting code: from what the user typed to a private copy, running none of it."""

from toolrosella.packages.source import Source
from toolrosella.packages.sources.forms import identify

__all__ = ["Source", "identify"]
