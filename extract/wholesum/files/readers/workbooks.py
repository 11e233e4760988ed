"""Opens a workbook with the reader for its format, and with the size limits of `files add`."""

from pathlib import Path

from wholesum.common.cells import WorkbookReader
from wholesum.common.xlsx import Workbook
from wholesum.files.readers import formats

MAX_EXPANDED_BYTES = 4 << 30
# This limit applies only to a workbook that expands to more than `SMALL_WORKBOOK_BYTES`.
MAX_COMPRESSION_RATIO, SMALL_WORKBOOK_BYTES = 200, 64 << 20


def open_workbook(path: Path, content_type: str = formats.XLSX) -> WorkbookReader:
    """Open the workbook at `path`. `content_type` is one of `formats.WORKBOOK_TYPES`. The caller closes it."""
    if content_type == formats.XLS:
        from wholesum.files.readers.xls import XlsWorkbook

        return XlsWorkbook(path)
    max_bytes_by_ratio = max(MAX_COMPRESSION_RATIO * path.stat().st_size, SMALL_WORKBOOK_BYTES)
    if content_type == formats.ODS:
        from wholesum.files.readers.ods import OdsWorkbook

        return OdsWorkbook(path, max_bytes_by_ratio)
    return Workbook(path, min(MAX_EXPANDED_BYTES, max_bytes_by_ratio))
