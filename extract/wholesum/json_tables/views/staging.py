"""The names and the SQL of the dbt staging views that `--dbt` generates."""

import re

from wholesum.database.quoting import quote_identifier
from wholesum.json_tables.family import Family
from wholesum.json_tables.layout import Layout, TableLayout
from wholesum.json_tables.model import TablePath
from wholesum.json_tables.names import Namespace

# On PostgreSQL, dbt needs the rest of a name's 63 bytes for its own suffixes.
MAX_MODEL_NAME_BYTES = 51


def make_model_names(family: Family, layout: Layout, is_numbered: bool) -> dict[TablePath, str]:
    """Return the name of each table's staging model. Numbered names contain no key of the input."""
    namespace, model_names = Namespace(max_bytes=MAX_MODEL_NAME_BYTES), {}
    for number, (path, table) in enumerate(layout.tables.items(), start=1):
        label = f"table_{number}" if path and is_numbered else table.name
        preferred_name = re.sub("[^a-z0-9_]", "_", f"stg_json_{family.name}__{label}".lower())
        model_names[path] = namespace.claim(preferred_name, path)
    return model_names


def map_staging_views(family: Family, layout: Layout) -> dict[str, TableLayout]:
    """Return the table of every name that a staging view on `layout` can have, numbered or not."""
    return {
        name: layout.tables[path]
        for is_numbered in (True, False)
        for path, name in make_model_names(family, layout, is_numbered).items()
    }


def build_staging_view(family: Family, table: TableLayout) -> str:
    """Return the select statement that dbt compiles from the staging model of `table`."""
    columns = ", ".join(quote_identifier(column.name) for column in table.columns)
    return f"select {columns} from {family.quote_table(table)}"
