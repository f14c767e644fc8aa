"""The whole store behind one server, with the tools that find, convert and teach more."""

from toolrosella.gateway.core import Gateway

__all__ = ["Gateway"]
