"""Detects a file's format from its signature, or else from its name."""

import re
import zipfile
from pathlib import Path

from wholesum.common.errors import WholesumError

CSV, TSV = "text/csv", "text/tab-separated-values"
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
XLS, ODS = "application/vnd.ms-excel", "application/vnd.oasis.opendocument.spreadsheet"
WORKBOOK_TYPES = (XLSX, XLS, ODS)
GZIP, ZIP = "application/gzip", "application/zip"
CONTAINER_TYPES = (GZIP, ZIP)
PARQUET, GEOJSON, JSON = "application/vnd.apache.parquet", "application/geo+json", "application/json"

TYPES_BY_SUFFIX = {".xlsx": XLSX, ".xlsm": XLSX, ".parquet": PARQUET, ".geojson": GEOJSON, ".tsv": TSV, ".tab": TSV}
TYPES_BY_SUFFIX |= {".ods": ODS}
UNSUPPORTED_SIGNATURES = {
    b"PK\x03\x04": ("a document other than a workbook", "Get the table as CSV or xlsx."),
    b"%PDF": ("a PDF", "Get the table as CSV or xlsx."),
    b"\x89PNG": ("an image", "Get the table as CSV or xlsx."),
    b"\xff\xd8\xff": ("an image", "Get the table as CSV or xlsx."),
    b"SQLite format": ("a SQLite database or a GeoPackage", "Export the table as CSV or GeoJSON."),
}


def detect_content_type(path: Path) -> str:
    """Return one of this module's content types. Raises UNSUPPORTED-FORMAT for a known format that has no reader."""
    if path.exists() and not path.is_file():
        raise WholesumError("NOT-A-FILE", "It is a directory or a pipe.", "Name the files themselves, saved to disk.")
    with path.open("rb") as file:
        head = file.read(4096)
    name = path.name.lower()
    if re.search(r"\.(json|ndjson|jsonl)(\.gz)?$", name):
        is_layer = name.endswith(".json") and re.match(rb'[^{\[]*\{\s*"type"\s*:\s*"FeatureCollection"', head)
        return GEOJSON if is_layer else JSON
    if head.startswith(b"\x1f\x8b"):
        return GZIP
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")) and _is_container(path):
        return ZIP
    if head.startswith(b"PAR1\x15"):
        return PARQUET
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        return XLS
    if head.startswith(b"PK\x03\x04"):
        if ODS.encode() in head[:200]:
            return ODS
        content_type = XLSX if b"xl/" in head else TYPES_BY_SUFFIX.get(path.suffix.lower(), CSV)
        if content_type in (XLSX, ODS):
            return content_type
    for signature, (description, hint) in UNSUPPORTED_SIGNATURES.items():
        if head.startswith(signature):
            raise WholesumError("UNSUPPORTED-FORMAT", f"It is {description}, which cannot be read.", hint)
    return TYPES_BY_SUFFIX.get(path.suffix.lower(), CSV)


def get_stem(path: Path) -> str:
    """Return the name of `path` without its suffix, and without a `.gz` or `.zip` after that."""
    return Path(re.sub(r"(?i)(\.[a-z]{3,7})\.(gz|zip)$", r"\1", path.name)).stem


def _is_container(path: Path) -> bool:
    """Return whether the ZIP file at `path` is a collection of files, and not an Office or OpenDocument file."""
    try:
        with zipfile.ZipFile(path) as archive:
            return {"[Content_Types].xml", "xl/workbook.xml", "mimetype", "content.xml"}.isdisjoint(archive.namelist())
    except (zipfile.BadZipFile, NotImplementedError, UnicodeError):
        return path.suffix.lower() == ".zip"
