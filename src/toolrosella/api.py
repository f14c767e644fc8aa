"""The Python API: a plain function for each verb of the command line."""

from toolrosella.convert.batch.running import batch
from toolrosella.convert.conversion import convert
from toolrosella.convert.teaching import teach
from toolrosella.convert.tidying import clean
from toolrosella.convert.updating import update
from toolrosella.convert.verification import verify
from toolrosella.errors import ToolRosellaError, UsageError
from toolrosella.export.history import history_as_code
from toolrosella.export.report import report
from toolrosella.runtime import Policy, Question
from toolrosella.runtime.api import call, run
from toolrosella.runtime.grants import grant
from toolrosella.runtime.history import clear_history, history
from toolrosella.sandbox.doctor import doctor
from toolrosella.server import Http, serve
from toolrosella.toolkit.browse import list_toolkits, remove, tools
from toolrosella.toolkit.findings import Conversion
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.index import find_tools as find
from toolrosella.toolkit.store import Store

__all__ = [
    "Conversion",
    "Hints",
    "Http",
    "Policy",
    "Question",
    "Store",
    "ToolRosellaError",
    "UsageError",
    "batch",
    "call",
    "clean",
    "clear_history",
    "convert",
    "doctor",
    "find",
    "grant",
    "history",
    "history_as_code",
    "list_toolkits",
    "remove",
    "report",
    "run",
    "serve",
    "teach",
    "tools",
    "update",
    "verify",
]
