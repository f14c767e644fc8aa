from support.clients import anyio_backend, workspace  # noqa: F401
