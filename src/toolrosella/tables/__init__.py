"""Users' table files, read and written for every guest by one sandboxed reader."""

from toolrosella.tables.service import TableError, TableService

__all__ = ["TableError", "TableService"]
