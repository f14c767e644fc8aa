"""The Python API: a plain function for each verb of the command line."""

from collections.abc import Callable
from functools import partial

from toolrosella import gateway, server
from toolrosella.agent import Answer, ask
from toolrosella.convert.batch.running import batch
from toolrosella.convert.cleaning import clean
from toolrosella.convert.conversion import convert
from toolrosella.convert.teaching import teach
from toolrosella.convert.updating import update
from toolrosella.convert.verification import verify
from toolrosella.discover import search
from toolrosella.errors import ToolRosellaError, UsageError
from toolrosella.packages.doctor import doctor
from toolrosella.runtime import Policy, Question
from toolrosella.runtime.api import call, run
from toolrosella.runtime.grants import grant
from toolrosella.runtime.history import clear_history, history
from toolrosella.search import find_tools as find
from toolrosella.server import Http
from toolrosella.server.options import JOB_SECONDS
from toolrosella.sharing.bundles.installing import install
from toolrosella.sharing.clients.connection import connect
from toolrosella.sharing.exporting import export
from toolrosella.sharing.history import history_as_code
from toolrosella.sharing.report import report
from toolrosella.sharing.toolset import Toolset, open_tools
from toolrosella.toolkit.browse import list_toolkits, remove, tools
from toolrosella.toolkit.findings import Conversion
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.store import Store

__all__ = [
    "Answer",
    "Conversion",
    "Hints",
    "Http",
    "Policy",
    "Question",
    "Store",
    "ToolRosellaError",
    "Toolset",
    "UsageError",
    "ask",
    "batch",
    "call",
    "clean",
    "clear_history",
    "connect",
    "convert",
    "doctor",
    "export",
    "find",
    "grant",
    "history",
    "history_as_code",
    "install",
    "list_toolkits",
    "open_tools",
    "remove",
    "report",
    "run",
    "search",
    "serve",
    "teach",
    "tools",
    "update",
    "verify",
]


def serve(
    name: str | None = None,
    *,
    http: Http | None = None,
    policy: Policy | None = None,
    job_after: float = JOB_SECONDS,
    store: Store | None = None,
    on_listening: Callable[[str], None] | None = None,
) -> None:
    """Serve the toolkit `name`, or the gateway: on standard input and output until they close, or over HTTP."""
    start = gateway.serve if name is None else partial(server.serve, name)
    start(http=http, policy=policy, job_after=job_after, store=store, on_listening=on_listening)
