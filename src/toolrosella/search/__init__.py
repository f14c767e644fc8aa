"""Finding tools and guides by what they do: within one toolkit, or across the store."""

from toolrosella.search.memory import MemoryIndex
from toolrosella.search.ranking import Hit
from toolrosella.search.stored import consult, find_tools, matching_tools, tools_named
from toolrosella.search.table import Matches, SearchTable

__all__ = ["Hit", "Matches", "MemoryIndex", "SearchTable", "consult", "find_tools", "matching_tools", "tools_named"]
