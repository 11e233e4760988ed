"""The name, type and default of every setting. Each class is a section of settings.toml.

`settings_models.py` derives the pydantic models that validate them. These classes are named tuples so that
reading a default does not import pydantic.
"""

import os
from typing import NamedTuple

# By field name, the keys in settings.toml that differ from it.
RENAMED_KEYS = {"max_response_mb": "largest_reply_mb"}


class WarehouseSettings(NamedTuple):
    """Locks and the dbt project."""

    lock_wait_seconds: float = 60.0
    project: str = ""


class HttpSettings(NamedTuple):
    """Retries and timeouts of all downloads."""

    attempts: int = 6
    backoff_seconds: float = 2.0
    timeout_seconds: float = 90.0


class ServerSettings(NamedTuple):
    """`wholesum serve`."""

    admin_token: str = ""


class LawSettings(NamedTuple):
    """`wholesum law ingest`."""

    workers: int = min(os.cpu_count() or 1, 8)


class NormattivaSettings(NamedTuple):
    """Downloads from Normattiva."""

    base_url: str = "https://api.normattiva.it/t/normattiva.api/bff-opendata/v1/api/v1"
    interval_seconds: float = 0.5
    poll_seconds: float = 5.0
    job_timeout_seconds: float = 7200.0
    max_download_mb: int = 20_000


class FireSettings(NamedTuple):
    """Downloads from BRIS and SSB, and the alerts. An empty `ssb_url` selects SSB's URL for `ssb_api_version`."""

    bris_url: str = "https://brannstatistikk.no/api/v1"
    bris_interval_seconds: float = 1.0
    bris_time_zone: str = "Europe/Oslo"
    ssb_url: str = ""
    ssb_interval_seconds: float = 2.0
    ssb_api_version: int = 2
    ssb_max_cells: int = 800_000
    ingest_wait_seconds: float = 600.0
    alert_unmapped_share: float = 0.1
    alert_drop_share: float = 0.25
    alert_stale_days: int = 450


class JsonSettings(NamedTuple):
    """Limits and resources of `wholesum json`. With 0 `workers`, the input's size decides."""

    # Even 300 short strings fit one PostgreSQL row.
    max_keys: int = 300
    # One transaction on a default PostgreSQL can lock this many tables, with their views.
    max_tables: int = 500
    max_record_mb: int = 256
    duckdb_memory_mb: int = 450
    workers: int = 0


class WfsSettings(NamedTuple):
    """`wholesum files add-wfs`."""

    interval_seconds: float = 0.0
    max_response_mb: int = 256


class RegistrySettings(NamedTuple):
    """The dataset registry and its export policy."""

    user: str = ""
    trusted_servers: tuple[str, ...] = ()


class ValidateSettings(NamedTuple):
    """The tolerances of `wholesum validate`, as shares."""

    volume_drop: float = 0.3
    volume_rise: float = 0.9
    distribution_shift: float = 0.2
    share_rise: float = 0.1
    unanswered_share: float = 0.75
    out_of_range_share: float = 0.01


class Settings(NamedTuple):
    """All sections. `Settings()` has the defaults."""

    warehouse: WarehouseSettings = WarehouseSettings()
    http: HttpSettings = HttpSettings()
    server: ServerSettings = ServerSettings()
    law: LawSettings = LawSettings()
    normattiva: NormattivaSettings = NormattivaSettings()
    fire: FireSettings = FireSettings()
    json: JsonSettings = JsonSettings()
    wfs: WfsSettings = WfsSettings()
    registry: RegistrySettings = RegistrySettings()
    validate: ValidateSettings = ValidateSettings()
