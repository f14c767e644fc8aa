from support.browser import page  # noqa: F401
