"""Scans in-memory columns for personal data."""

import pyarrow as pa

from wholesum.registry.pii import Scanner


def scan_columns(**columns):
    scanner = Scanner()
    for name, values in columns.items():
        scanner.scan(name, values if isinstance(values, pa.Array | pa.ChunkedArray) else pa.array(values))
    return scanner.findings()
