"""One interface over DuckDB and PostgreSQL."""
