"""Reads the registry of a test warehouse."""


def list_datasets(warehouse):
    """Return the rows of app.data_sources, after checking that `files list` derives the same from the journal."""
    rows = warehouse.run("query", "select * from app.data_sources order by created_at", "--json").json["rows"]
    assert warehouse.run("files", "list", "--json").json["datasets"] == rows
    return rows
