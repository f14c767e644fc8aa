"""`map`: a tool or a list of steps for each of many items, with one table as the result."""

from toolrosella.runtime.mapping.call import MapCall, Parts

__all__ = ["MapCall", "Parts"]
