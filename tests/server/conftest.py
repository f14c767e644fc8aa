from support.browser import page  # noqa: F401
from support.clients import anyio_backend, workspace  # noqa: F401
