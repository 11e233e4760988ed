from support.json_families import small_chunks  # noqa: F401
