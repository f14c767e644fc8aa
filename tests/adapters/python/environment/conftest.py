from support.index import builder, index, real_builder  # noqa: F401
