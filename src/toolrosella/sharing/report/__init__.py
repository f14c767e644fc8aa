"""Self-contained HTML pages about a toolkit, a batch or the whole store."""

from toolrosella.sharing.report.pages import report

__all__ = ["report"]
