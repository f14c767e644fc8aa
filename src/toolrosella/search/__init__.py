"""Finding tools by what they do: within one toolkit, or across the store."""

from toolrosella.search.memory import ToolFinder
from toolrosella.search.ranking import Hit
from toolrosella.search.stored import find_tools, tools_named

__all__ = ["Hit", "ToolFinder", "find_tools", "tools_named"]
