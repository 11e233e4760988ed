"""Separates Wholesum's dlt pipelines from the user's, although dlt 0.3.2 keeps its state in process globals.

Inside `isolate_dlt`, and only in the thread that entered it, dlt has a context container of its own with no
configuration provider. Environment variables, .dlt/config.toml and the user's active pipeline are neither read nor
changed. Everywhere else the functions that this module patches behave as dlt's originals.
"""

from collections.abc import Callable, Iterable, Iterator, MutableMapping
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import lru_cache, wraps
from importlib import import_module
from types import SimpleNamespace
from typing import Any

from dlt.common import json
from dlt.common.configuration.container import Container
from dlt.common.configuration.specs.config_providers_context import ConfigProvidersContext
from dlt.common.pipeline import PipelineContext
from dlt.common.schema.utils import generate_version_hash

Contexts = dict[type, Any]

# A trace outlives the removal of a dataset, and the text of an error can quote its headers or values.
FAILURE_TEXT = "an error whose text is not stored here. Run `wholesum status`."

_isolated_contexts: ContextVar[Contexts | None] = ContextVar("isolated_contexts", default=None)


def is_isolated() -> bool:
    """Return whether the caller runs inside `isolate_dlt`."""
    return _isolated_contexts.get() is not None


@contextmanager
def isolate_dlt() -> Iterator[None]:
    """Run the block with dlt's default configuration and no active pipeline."""
    token = _isolated_contexts.set({})
    try:
        Container()[ConfigProvidersContext] = ConfigProvidersContext()
        Container()[PipelineContext] = PipelineContext(None)
        yield
    finally:
        _isolated_contexts.reset(token)


class _ScopedContexts(MutableMapping[type, Any]):
    """The container's mapping: the isolated contexts inside `isolate_dlt`, and `shared_contexts` outside."""

    def __init__(self, shared_contexts: Contexts) -> None:
        self._shared_contexts = shared_contexts

    def _get_contexts(self) -> Contexts:
        contexts = _isolated_contexts.get()
        return self._shared_contexts if contexts is None else contexts

    def __getitem__(self, spec: type) -> Any:
        return self._get_contexts()[spec]

    def __setitem__(self, spec: type, context: Any) -> None:
        self._get_contexts()[spec] = context

    def __delitem__(self, spec: type) -> None:
        del self._get_contexts()[spec]

    def __iter__(self) -> Iterator[type]:
        return iter(self._get_contexts())

    def __len__(self) -> int:
        return len(self._get_contexts())


def _patch_function(module_name: str, name: str, replacement: Callable[..., Any]) -> None:
    module = import_module(module_name)
    original = getattr(module, name)

    @wraps(original)
    def dispatch_call(*arguments: Any, **options: Any) -> Any:
        return (replacement if is_isolated() else original)(*arguments, **options)

    setattr(module, name, dispatch_call)


def _run_loader(config: Any, loader: Any) -> None:
    """Run `loader` in this thread: one transaction takes one job at a time, and dlt's pool sleeps 0.1 s per pass."""

    def run_jobs(function: Callable[..., Any], jobs: Iterable[tuple[Any, ...]]) -> list[Any]:
        return [function(*job) for job in sorted(jobs)]

    while loader.run(SimpleNamespace(starmap=run_jobs)).pending_items:
        pass


def _redact_trace_step(trace: Any, step: Any, pipeline: Any, step_info: Any) -> None:
    """Replace dlt's telemetry call. The resolved values are those of the entire process, with the user's secrets."""
    trace.resolved_config_values = []
    step.step_exception = step.step_exception and FAILURE_TEXT


@lru_cache(maxsize=32)
def _hash_schema(schema_json: bytes) -> str:
    """Return dlt's version hash. A load asks for it over 30 times, and dlt deep-copies the schema each time."""
    return generate_version_hash(json.loadb(schema_json))


def _skip_call(*arguments: Any, **options: Any) -> None:
    pass


Container().contexts = _ScopedContexts(Container().contexts)
_patch_function("dlt.common.configuration.specs.config_providers_context", "_initial_providers", list)
_patch_function("dlt.common.runners.pool_runner", "run_pool", _run_loader)
_patch_function("dlt.pipeline.track", "on_end_trace_step", _redact_trace_step)
_patch_function("dlt.common.runtime.logger", "__getattr__", lambda method_name: _skip_call)
# A load reads back the schema that it has just written, four times.
_patch_function("dlt.common.schema.utils", "validate_stored_schema", _skip_call)
_patch_function("dlt.common.schema.utils", "generate_version_hash", lambda schema: _hash_schema(json.dumpb(schema)))
# It would configure the `dlt` logger, and decide on telemetry for the entire process.
_patch_function("dlt.pipeline.pipeline", "initialize_runtime", _skip_call)
# It would defer Ctrl-C until the load has ended, and it prints to stdout outside the main thread.
_patch_function("dlt.common.runtime.signals", "delayed_signals", nullcontext)
# The flag is set by a signal that the user's pipeline has deferred.
_patch_function("dlt.common.runtime.signals", "raise_if_signalled", _skip_call)
