"""The generate stage: from symbols and the calls that were seen, to tools that are yet to be verified."""

from toolrosella.convert.generate.stage import generate

__all__ = ["generate"]
