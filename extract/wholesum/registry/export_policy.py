"""The check before any data is sent to another server. It reads the journal and the settings, and never connects."""

import hashlib
import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.landing.active_destination import get_active_destination
from wholesum.registry.datasets import Catalog, Dataset, scan_name
from wholesum.registry.disclosure import format_id, is_restricted

MAX_DISPLAYED_FINDINGS = 5


def format_postgres_server(parameters: Mapping[str, str]) -> str:
    """Return the `host:port` that libpq would connect to with `parameters`. `hostaddr` overrides `host`."""

    def get_parameter(name: str) -> str:
        return parameters.get(name) or os.environ.get(f"PG{name.upper()}") or ""

    host = get_parameter("hostaddr") or get_parameter("host") or "localhost"
    server = f"{host}:{get_parameter('port') or 5432}"
    # A service file can name any address, so trust in the host does not extend to it.
    return f"{server}/{get_parameter('service')}" if get_parameter("service") else server


def list_trusted_servers(home: Home) -> list[str]:
    """Return the `trusted_servers` setting, in lower case."""
    return [name.lower() for name in home.settings.registry.trusted_servers]


def is_trusted(home: Home, server: str) -> bool:
    """Return whether `server` is in the `trusted_servers` setting."""
    return server.lower() in list_trusted_servers(home)


def get_untrusted_server(home: Home) -> str | None:
    """Return the warehouse's PostgreSQL server unless it is trusted. Loopback is not exempt: it can be a tunnel."""
    if home.target == "duckdb":
        return None
    server = format_postgres_server(home.postgres_parameters)
    return None if is_trusted(home, server) else server


def find_export_error(home: Home, datasets: Iterable[Dataset], server: str) -> WholesumError | None:
    """Return the error for the first of `datasets` that may not be sent to `server` (`host:port`), or None."""
    for dataset in datasets:
        if dataset.status != "completed":
            return WholesumError(
                "NOT-COMPLETED",
                f"{dataset.label} is {dataset.status}, so nothing was sent to {server}.",
                "Add it again, and fix the error that this reports.",
            )
        if is_restricted(dataset) and not is_trusted(home, server):
            return WholesumError(
                "PII-REFUSED",
                f"{dataset.label} {describe_concern(dataset.findings)}, so it was not sent to {server}.",
                format_review_hint(home, dataset, server),
            )
    return None


def find_warehouse_export_error(home: Home, catalog: Catalog, dataset: Dataset) -> WholesumError | None:
    """Return why `dataset` may not be loaded into the home's database. An append also needs its predecessors."""
    server = get_untrusted_server(home)
    if server is None:
        return None
    return find_export_error(
        home, [*catalog.list_predecessors(dataset), *catalog.list_by_run(dataset.entry.run_id)], server
    )


def check_export_allowed(home: Home, datasets: Iterable[Dataset], server: str) -> None:
    """Raise the error of `find_export_error`. Call it before connecting, with every dataset that would be sent."""
    if error := find_export_error(home, datasets, server):
        raise error


def check_scan_current(home: Home, datasets: Iterable[Dataset], server: str) -> None:
    """Raise PII-REFUSED if `server` is untrusted and one of `datasets` still needs a rescan, which has then failed."""
    for dataset in datasets:
        if dataset.needs_rescan and not is_trusted(home, server):
            raise WholesumError(
                "PII-REFUSED",
                f"An earlier release found {format_id(dataset)} clear, but its archived input could not be scanned"
                f" again, so it was not sent to {server}.",
                format_review_hint(home, dataset, server),
            )


def check_source_export(
    findings: Sequence[tuple[str, str, int]] | None,
    paths: Sequence[Path],
    *,
    names: Iterable[str] = (),
    reviewed_sha256: Collection[str] = (),
) -> None:
    """Raise PII-REFUSED unless the running dlt pipeline may load the inputs `paths` into its destination.

    A source calls it after the scan and before its first batch. `findings` is None if nothing was scanned. `names` are
    the file, sheet and table names. The inputs are allowed if the SHA-256 of each is in `reviewed_sha256`.
    """
    destination = get_active_destination()
    if destination.is_local:
        return
    counts = Counter(kind for name in set(names) for kind in scan_name(name))
    for _, kind, count in findings or ():
        counts[kind] += count
    if findings is not None and not counts:
        return
    home, parameters = Home.from_environment(), destination.postgres_parameters
    server = destination.name if parameters is None else format_postgres_server(parameters)
    if is_trusted(home, server):
        return
    digests = list(dict.fromkeys(map(_hash_file, paths)))
    reviewed = [reviewed_sha256] if isinstance(reviewed_sha256, str) else reviewed_sha256
    if digests and set(digests) <= {digest.lower() for digest in reviewed}:
        return
    # The error reaches a scheduler's log, so it has no file or column name.
    kinds = "; ".join(f"{kind}: {count}" for kind, count in sorted(counts.items()))
    concern = f"may hold personal data ({kinds})" if counts else describe_concern([])
    raise WholesumError(
        "PII-REFUSED",
        f"The input {concern}, so it was not sent to {server}.",
        f"If you have reviewed it and it may leave this machine, pass reviewed_sha256={digests} to the source."
        f" {_format_trust_hint(home, server)}",
    )


def _hash_file(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def format_review_hint(home: Home, dataset: Dataset, server: str) -> str:
    """Return the two ways to allow the restricted `dataset` on `server`. The text has its id, and no name."""
    command = f'wholesum files review {dataset.id} --reason "..."'
    return f"If it may leave this machine, run `{command}`. {_format_trust_hint(home, server)}"


def _format_trust_hint(home: Home, server: str) -> str:
    return (
        f'If the server may hold personal data, add "{server}" to trusted_servers under [registry]'
        f" in {home.settings_path}."
    )


def describe_concern(findings: Sequence[tuple[str, str, int]]) -> str:
    """Return the predicate of a sentence about a restricted dataset with these `findings`."""
    if not findings:
        return "has not been scanned for personal data"
    displayed = [f"{kind} in {column}: {count}" for column, kind, count in findings[:MAX_DISPLAYED_FINDINGS]]
    omitted_count = len(findings) - len(displayed)
    return f"may hold personal data ({'; '.join(displayed)}{f'; {omitted_count} more' if omitted_count else ''})"
