"""`serve`: one toolkit, or the gateway to all of them, as an MCP server."""

from collections.abc import Callable
from contextlib import ExitStack

from toolrosella.adapters.examples import example_as_code
from toolrosella.convert.background import BackgroundProofs
from toolrosella.errors import UsageError
from toolrosella.runtime import Policy, Runtime, Session
from toolrosella.runtime.toolbox import Toolbox
from toolrosella.server import Http, serve_toolbox
from toolrosella.server.options import JOB_SECONDS
from toolrosella.toolkit.store import Store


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
    if not job_after > 0:
        raise UsageError("--job-after must be a positive number of seconds.")
    store, policy = store or Store.default(), policy or Policy()
    with ExitStack() as cleanup:
        toolbox = _gateway(policy, store, cleanup) if name is None else _toolkit(name, policy, store, cleanup)
        toolbox.session.start_proof = cleanup.enter_context(BackgroundProofs(store, policy.sandbox)).start
        serve_toolbox(toolbox, http=http, job_after=job_after, on_listening=on_listening)


def _toolkit(name: str, policy: Policy, store: Store, cleanup: ExitStack) -> Toolbox:
    toolkit = store.open(name)
    session = cleanup.enter_context(Session(toolkit.manifest.name, policy, store))
    runtime = cleanup.enter_context(Runtime(toolkit, policy, session=session, as_code=example_as_code))
    runtime.warm()
    return runtime


def _gateway(policy: Policy, store: Store, cleanup: ExitStack) -> Toolbox:
    # Serving one toolkit starts sooner without these.
    from toolrosella.gateway import Gateway
    from toolrosella.llm import choose_model

    session = cleanup.enter_context(Session("gateway", policy, store))
    return cleanup.enter_context(Gateway(session, model=choose_model()))
