"""Finding tools by what they do: within one toolkit, or across the store."""

from toolrosella.toolkit.index.memory import ToolFinder, search_tools
from toolrosella.toolkit.index.ranking import Hit
from toolrosella.toolkit.index.stored import find_tools, tools_named

__all__ = ["Hit", "ToolFinder", "find_tools", "search_tools", "tools_named"]
