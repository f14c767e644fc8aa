"""The Tool-search Agent: from a request in plain words to repositories that are worth converting."""

from toolrosella.discover.results import Assessment, Choice, Search
from toolrosella.discover.searching import search, search_repositories

__all__ = ["Assessment", "Choice", "Search", "search", "search_repositories"]
