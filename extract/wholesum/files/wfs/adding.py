"""`files add-wfs`: downloads a layer without the writer lock, then archives and registers it in one session."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.files.handlers import LAYER_KIND
from wholesum.files.names import make_unique_names, normalize_name
from wholesum.files.parsing import parse_layer
from wholesum.files.wfs.capabilities import Capabilities
from wholesum.files.wfs.client import Client
from wholesum.files.wfs.download import Download, fetch_capabilities
from wholesum.files.wfs.options import DEFAULT_PAGE_SIZE, LayerOptions
from wholesum.files.wfs.service_url import ServiceUrl
from wholesum.landing.journal import Journal
from wholesum.landing.run import Run
from wholesum.landing.session import OpenSession, Session
from wholesum.registry.datasets import Catalog, Dataset, get_catalog
from wholesum.registry.model import ParsedInput, Plan, Source
from wholesum.registry.reader_version import has_current_reader
from wholesum.registry.registration import load_withheld, record_failure, register_datasets, reject_duplicates
from wholesum.registry.removal import remove_datasets

CONTENT_TYPE = "application/geo+json"


class Request(NamedTuple):
    """The arguments of `files add-wfs`."""

    layer: str | None = None
    name: str | None = None
    schema: str | None = None
    refresh: bool = False
    description: str | None = None
    group: str | None = None
    version: str | None = None
    page_size: int = DEFAULT_PAGE_SIZE
    options: LayerOptions = LayerOptions()


class Outcome(NamedTuple):
    """`dataset` is the new dataset, the failed one, or the one that already contains the layer."""

    dataset: Dataset | None
    error: WholesumError | None = None
    is_unchanged: bool = False


def list_layers(home: Home, url: str, version: str | None = None) -> Capabilities:
    """Request the capabilities of the service at `url`."""
    return fetch_capabilities(Client(home, ServiceUrl(url)), version)


def add_layer(home: Home, url: str, request: Request, open_session: OpenSession) -> Outcome:
    """Download and load one layer of the service at `url`. A failed download is journaled as a failed dataset."""
    service_url = ServiceUrl(url)
    client, catalog = Client(home, service_url), Catalog(Journal(home.journal_path))
    requested_name = request.layer or service_url.layer_name
    try:
        service = fetch_capabilities(client, request.version)
        layer = service.find_layer(requested_name)
    except WholesumError as error:
        if error.code == "WFS-LAYER-NEEDED":
            raise
        plan, _ = _plan_load(catalog, service_url, (requested_name or "").rpartition(":")[2], request)
        return _record_failed_download(home, plan, error, open_session)
    layer_name = service.get_short_name(layer)
    plan, existing = _plan_load(catalog, service_url, layer_name, request)
    if existing and not request.refresh:
        with open_session(home) as session:
            if load_withheld(session, [existing]):
                return Outcome(existing)
        message, hint = f"{layer.name} is already loaded as {existing.label}.", "To update it, add --refresh."
        return Outcome(existing, WholesumError("DUPLICATE-FILE", message, f"Nothing was changed. {hint}"))
    previous_options = LayerOptions.from_dict(existing.entry.payload["choices"]) if existing else None
    options = request.options.merge(service_url, previous_options)
    with Download(home.path) as download:
        try:
            download.fetch(client, service, layer, options, request.page_size)
        except WholesumError as error:
            return _record_failed_download(home, plan, error, open_session)
        payload = {
            "layer_key": service_url.compute_layer_key(layer_name),
            "choices": options.to_dict(),
            "version": service.version,
        }
        with open_session(home) as session:
            # Another command can have changed the registry during the download.
            plan, _ = _plan_load(get_catalog(session.journal), service_url, layer_name, request)
            plan = plan._replace(description=plan.description or layer.title)
            return _register_download(session, plan, download, payload)


def _plan_load(
    catalog: Catalog, service_url: ServiceUrl, layer_name: str, request: Request
) -> tuple[Plan, Dataset | None]:
    """Return the plan for the layer, and the live dataset that the plan would supersede."""
    schema = normalize_name(request.schema or "main", "main")
    table_name = normalize_name(request.name or layer_name, "layer")
    layer_key = service_url.compute_layer_key(layer_name)
    candidates = [
        dataset
        for dataset in reversed(catalog.list_live())
        if dataset.entry.payload.get("layer_key") == layer_key and (dataset.relation[0] == schema or not request.schema)
    ]
    fallback = candidates[0] if candidates and not request.name else None
    existing = next((dataset for dataset in candidates if dataset.relation[1] == table_name), fallback)
    if existing:
        schema, table_name = existing.relation
    elif not request.name:
        [table_name] = make_unique_names([table_name], "layer", catalog.list_table_names(schema))
    url = service_url.format_masked(typeNames=layer_name) if layer_name else service_url.format_masked()
    source = Source(layer_name or "layer", CONTENT_TYPE, 0, None, "wfs", url)
    previous = existing.declared if existing else {}
    description, group = request.description or previous.get("description"), request.group or previous.get("group_name")
    return Plan([source], schema, table_name, "replace" if request.refresh else "create", description, group), existing


def _record_failed_download(home: Home, plan: Plan, error: WholesumError, open_session: OpenSession) -> Outcome:
    with open_session(home) as session:
        record_failure(session, LAYER_KIND, plan, error)
        return Outcome(_find_failed_attempt(session, plan.sources[0]), error)


def _find_failed_attempt(session: Session, source: Source) -> Dataset | None:
    failed = (dataset for dataset in get_catalog(session.journal).list_registered() if dataset.status == "failed")
    return next((dataset for dataset in failed if dataset.declared["source_url"] == source.source_url), None)


def _register_download(session: Session, plan: Plan, download: Download, payload: dict[str, Any]) -> Outcome:
    digest, size_bytes = hashlib.sha256(), 0
    for chunk in download.iter_geojson(payload["layer_key"]):
        digest.update(chunk)
        size_bytes += len(chunk)
    source = plan.sources[0]._replace(size_bytes=size_bytes, file_hash=digest.hexdigest())
    existing = get_catalog(session.journal).find_by_hash(source)
    if not (existing and plan.mode == "replace" and existing.relation == plan.relation):
        reject_duplicates(session, [source])
    elif has_current_reader(existing):
        # The dataset is current, so the row of a refresh that failed since its load is obsolete.
        if failed := _find_failed_attempt(session, source):
            remove_datasets(session, [failed.id])
        return Outcome(existing, is_unchanged=not load_withheld(session, [existing]))

    def archive_and_parse(run: Run, plan: Plan, paths: Sequence[Path]) -> ParsedInput:
        # A purge finds only the objects that the journal lists, so they are archived after the run has started.
        session.archive.put_chunks(download.iter_geojson(payload["layer_key"]))
        for content in download.iter_responses():
            session.archive.put_bytes(content)
        return parse_layer(run, plan, paths)

    [dataset] = register_datasets(
        session,
        LAYER_KIND,
        plan._replace(sources=[source]),
        payload | {"layer": download.get_metadata().to_dict()},
        inputs=[hashlib.sha256(content).hexdigest() for content in download.iter_responses()],
        parse=archive_and_parse,
    )
    return Outcome(dataset)
