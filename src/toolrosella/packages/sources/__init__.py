"""Getting code: from what the user typed to a private copy, running none of it."""

from toolrosella.packages.sources.forms import identify
from toolrosella.packages.sources.source import Source

__all__ = ["Source", "identify"]
