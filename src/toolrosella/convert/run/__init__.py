"""The run stage: replay receipts through the real server, and give each tool the status that they earn."""

from toolrosella.convert.run.stage import Verified, run

__all__ = ["Verified", "run"]
