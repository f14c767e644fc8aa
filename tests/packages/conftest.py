from support.index import builder, index  # noqa: F401
