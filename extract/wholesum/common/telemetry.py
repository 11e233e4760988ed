"""Disables the usage statistics of dbt, dlt and Great Expectations."""

import os

TELEMETRY_OFF = {
    "DO_NOT_TRACK": "1",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "RUNTIME__DLTHUB_TELEMETRY": "false",
    "GE_USAGE_STATS": "false",
}


def disable_telemetry() -> None:
    """Set the variables of `TELEMETRY_OFF` for this process and its children."""
    os.environ.update(TELEMETRY_OFF)
