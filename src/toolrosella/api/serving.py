"""`serve` and `ui`: one toolkit, or the gateway to all of them, for MCP clients and for a browser."""

from collections.abc import Callable
from contextlib import ExitStack

from toolrosella.adapters.examples import example_as_code
from toolrosella.convert.background import BackgroundProofs
from toolrosella.errors import UsageError
from toolrosella.progress import quiet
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
    if http and http.users:
        from toolrosella.packages.sandboxing import ensure_sandbox
        from toolrosella.server.lab.front import Terms, serve_lab

        ensure_sandbox(quiet)
        terms = Terms(name and store.open(name).manifest.name, policy, store, job_after)
        return serve_lab("toolrosella.api.lab_user", terms, http, on_listening)
    with ExitStack() as cleanup:
        toolbox = open_toolbox(name, policy, store, cleanup)
        toolbox.session.start_proof = cleanup.enter_context(BackgroundProofs(store, policy.sandbox)).start
        return serve_toolbox(toolbox, http=http, job_after=job_after, on_listening=on_listening)


def ui(
    name: str | None = None,
    *,
    port: int = 0,
    policy: Policy | None = None,
    store: Store | None = None,
    on_listening: Callable[[str], None] | None = None,
) -> None:
    """Serve the web page on this machine, to its own user alone, until interrupted. `on_listening` gets its address."""
    from toolrosella.server.page import ASSETS
    from toolrosella.server.page.routes import routes_for
    from toolrosella.server.page.views import Views
    from toolrosella.server.user_files import UserFiles, reading_uploads

    def announce(url: str) -> None:
        if on_listening:
            on_listening(url.removesuffix("mcp"))

    store = store or Store.default()
    with ExitStack() as cleanup:
        toolbox = open_toolbox(name, reading_uploads(policy or Policy(), store), store, cleanup)
        routes = [*ASSETS, *routes_for(Views(store, name and toolbox.name), UserFiles(toolbox.session))]
        serve_toolbox(toolbox, http=Http(port, token=""), routes=routes, on_listening=announce)


def open_toolbox(name: str | None, policy: Policy, store: Store, cleanup: ExitStack) -> Toolbox:
    return _gateway(policy, store, cleanup) if name is None else _toolkit(name, policy, store, cleanup)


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
    return cleanup.enter_context(Gateway(session, model=None if store.user else choose_model()))
