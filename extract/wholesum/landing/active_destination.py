"""Tells a source where the pipeline that extracts it will load, so that the export policy can apply."""

import inspect
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import urlparse


class ActiveDestination(NamedTuple):
    """The destination of the current extraction.

    `is_local`: no export policy applies. That is a DuckDB file, a local directory, iteration with no pipeline, or
    Wholesum's own pipeline, whose run checks the policy itself. `postgres_parameters` are libpq's, without the
    password, for dlt's postgres destination. Any other destination has only a `name`, and is not trusted.
    """

    name: str
    is_local: bool = False
    postgres_parameters: Mapping[str, str] | None = None


def get_active_destination() -> ActiveDestination:
    """Return the destination of the running extraction. Call it inside `read_batches`. It connects to nothing."""
    from dlt.common.configuration.container import Container
    from dlt.common.pipeline import PipelineContext
    from dlt.extract.decorators import SourceSchemaInjectableContext

    from wholesum.landing.dlt_isolation import is_isolated

    if is_isolated():
        return ActiveDestination("wholesum", is_local=True)
    if SourceSchemaInjectableContext not in Container():
        return ActiveDestination("iteration", is_local=True)
    pipeline = Container()[PipelineContext].pipeline()
    if pipeline.destination is None:
        return ActiveDestination("an unspecified destination")
    name = pipeline.destination.__name__.removeprefix("dlt.destinations.")
    if name == "filesystem":
        url = urlparse(_resolve_bucket_url())
        if url.scheme in ("", "file"):
            return ActiveDestination(name, is_local=True)
        return ActiveDestination(f"{url.scheme}://{url.hostname or ''}")
    if name not in ("duckdb", "postgres"):
        return ActiveDestination(name)
    config = pipeline._get_destination_client_initial_config(_get_run_credentials(pipeline))
    if name == "duckdb":
        # An open connection can be attached to a remote database. dlt treats anything else as a file path.
        is_connection = getattr(config.credentials, "database", None) == ":external:"
        return ActiveDestination("duckdb connection") if is_connection else ActiveDestination(name, is_local=True)
    from psycopg2.extensions import parse_dsn

    parameters = parse_dsn(pipeline.destination._configure(config).credentials.to_native_representation())
    parameters.pop("password", None)
    return ActiveDestination(name, postgres_parameters=parameters)


def _get_run_credentials(pipeline: Any) -> Any:
    """Return the `credentials` argument of the running `pipeline.run`, which dlt stores only at the load step."""
    run_code = inspect.unwrap(type(pipeline).run).__code__
    frame = inspect.currentframe()
    while frame is not None and frame.f_code is not run_code:
        frame = frame.f_back
    return frame and frame.f_locals["credentials"]


def _resolve_bucket_url() -> str:
    """Resolve only this field: the full configuration would also look up cloud credentials."""
    import dlt
    from dlt.common.configuration import with_config

    @with_config(sections=("destination", "filesystem"))
    def get_bucket_url(bucket_url: str = dlt.config.value) -> str:
        return bucket_url

    return str(get_bucket_url())
