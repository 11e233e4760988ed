"""The Exasol table-family contract: source manifest, DDL and upload."""
