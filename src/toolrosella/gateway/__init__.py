"""The whole store behind one server, with the tools that find, convert and teach more."""

from collections.abc import Callable

from toolrosella.gateway.core import Gateway
from toolrosella.llm import choose_model
from toolrosella.runtime import Policy, Session
from toolrosella.server import Http, serve_toolbox
from toolrosella.server.options import JOB_SECONDS
from toolrosella.toolkit.store import Store

__all__ = ["Gateway", "serve"]


def serve(
    *,
    http: Http | None = None,
    policy: Policy | None = None,
    job_after: float = JOB_SECONDS,
    store: Store | None = None,
    on_listening: Callable[[str], None] | None = None,
) -> None:
    """Serve the gateway on standard input and output until they close, or over HTTP until interrupted."""
    with Session("gateway", policy or Policy(), store) as session, Gateway(session, model=choose_model()) as gateway:
        serve_toolbox(gateway, http=http, job_after=job_after, on_listening=on_listening)
