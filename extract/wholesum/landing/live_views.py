"""Creates the dbt views that must be current without a build: the registry and the audit.

Starting dbt takes seconds, so the package ships these models as dbt compiled them (scripts/compile_live_views.py).
"""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

from wholesum.database.base import Database
from wholesum.database.quoting import quote_identifier

COMPILED_VIEWS_PATH = Path(__file__).with_name("live_views.yml")


def ensure_live_views(database: Database) -> None:
    """Create each missing view, from its first variant whose audit relations all exist."""
    existing = database.list_relations()
    created: set[str] = set()
    for view in _read_compiled_views():
        schema, name = view["schema"], view["name"]
        if database.target not in view["targets"] or any(("audit", read) not in existing for read in view["reads"]):
            continue
        # A view that dbt built while one of its parts was missing leaves that part out.
        lacks_part = name not in created and not created.isdisjoint(view["reads"])
        if (schema, name) not in existing or lacks_part:
            database.execute(f"create schema if not exists {quote_identifier(schema)}")
            database.execute(f"create or replace view {quote_identifier(schema, name)} as {view['sql']}")
            existing.add((schema, name))
            created.add(name)


@cache
def _read_compiled_views() -> list[dict[str, Any]]:
    return yaml.load(COMPILED_VIEWS_PATH.read_bytes(), yaml.CSafeLoader)
