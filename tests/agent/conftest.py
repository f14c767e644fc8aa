from support.clients import anyio_backend, bench  # noqa: F401
