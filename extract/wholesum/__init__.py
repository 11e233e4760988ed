"""Wholesum loads public data and shows that nothing was lost. `Warehouse` is the entry point of the Python API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wholesum.common.errors import (
    BuildError,
    BusyError,
    ConfigurationError,
    ConflictError,
    DatabaseError,
    DataQualityError,
    ExecutionError,
    InputError,
    NotFoundError,
    PolicyError,
    StorageError,
    UpstreamError,
    UsageError,
    WholesumError,
)

if TYPE_CHECKING:
    from wholesum.api.results import CommandResult, QueryResult
    from wholesum.api.warehouse import Warehouse

__all__ = [
    "BuildError",
    "BusyError",
    "CommandResult",
    "ConfigurationError",
    "ConflictError",
    "DataQualityError",
    "DatabaseError",
    "ExecutionError",
    "InputError",
    "NotFoundError",
    "PolicyError",
    "QueryResult",
    "StorageError",
    "UpstreamError",
    "UsageError",
    "Warehouse",
    "WholesumError",
]

# Imported on first use, since `wholesum --help` and every worker process import this package.
_LAZY_NAMES = {"CommandResult": "api.results", "QueryResult": "api.results", "Warehouse": "api.warehouse"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY_NAMES:
        raise AttributeError(f"module 'wholesum' has no attribute {name!r}")
    return getattr(import_module(f"wholesum.{_LAZY_NAMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
