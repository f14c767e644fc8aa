"""Turn scientific code repositories into verified, sandboxed MCP tools."""

__version__ = "0.1.0"
