"""What a scientist would write by hand: `python fastmcp_server.py MODULE`."""

import importlib
import sys

from fastmcp import FastMCP

server = FastMCP("by-hand")
# With no output schema for the client to check, this is FastMCP at its fastest.
server.tool(importlib.import_module(sys.argv[1]).tool, output_schema=None)
server.run(show_banner=False, log_level="ERROR")
