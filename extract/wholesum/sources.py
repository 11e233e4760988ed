"""Wholesum's dlt sources, for use in any dlt pipeline.

    import dlt
    from wholesum.sources import file_source

    dlt.pipeline("survey", destination="duckdb").run(file_source("survey.csv"))

Each source is imported on first use. docs/dlt.md has the rules for names, types and the export policy.
"""

from importlib import import_module
from typing import Any

_SOURCE_MODULES = {
    "normattiva_source": "wholesum.law.source",
    "bris_source": "wholesum.fire.source",
    "ssb_source": "wholesum.fire.source",
    "brask_source": "wholesum.fire.source",
    "json_source": "wholesum.json_tables.source",
    "file_source": "wholesum.files.source",
    "wfs_source": "wholesum.files.source",
}
__all__ = list(_SOURCE_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _SOURCE_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_SOURCE_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
