"""The web page. It calls tools through `/mcp`, as any client does; these routes add what MCP lacks."""

from toolrosella.server.page.assets import ASSETS

__all__ = ["ASSETS"]
