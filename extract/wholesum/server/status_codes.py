"""Maps error codes to HTTP statuses."""

UNAVAILABLE_CODES = (
    "WAREHOUSE-BUSY",
    "INGEST-BUSY",
    "DATABASE-UNREACHABLE",
    "DATABASE-ERROR",
    "NO-WAREHOUSE",
    "NOT-BUILT",
)
SERVER_ERROR_CODES = ("UNEXPECTED-ERROR", "FILESYSTEM-ERROR", "FILE-NOT-FOUND", "BAD-SETTING", "BAD-CATALOG")
HOME_ERROR_CODES = ("JOURNAL-DAMAGED", "JOURNAL-BEHIND", "ARCHIVE-DAMAGED", "FORMAT-TOO-NEW", "WRONG-HOME", "DEMO-HOME")


def get_http_status(code: str) -> int:
    """Return the HTTP status of a response that failed with the error `code`."""
    if code in UNAVAILABLE_CODES:
        return 503
    if code in SERVER_ERROR_CODES + HOME_ERROR_CODES:
        return 500
    return 404 if code.endswith(("NOT-HELD", "NOT-FOUND")) else 400
