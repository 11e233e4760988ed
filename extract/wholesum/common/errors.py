"""The errors that users see. The class of an error follows from its code, through `ERROR_CODES`."""

from typing import Any


class WholesumError(Exception):
    """States what is wrong and where (`message`), and what to do (`hint`). The CLI prints it without a traceback.

    `WholesumError(code, ...)` creates an instance of the subclass that `code` belongs to.
    """

    # The `api.results.CommandResult` of a call that partly failed. None if the call stopped before it had one.
    result: Any = None

    def __new__(cls, *arguments: Any, **keywords: Any) -> "WholesumError":
        """Select the subclass by the code, unless a subclass is being created."""
        if cls is WholesumError:
            cls = get_error_class(arguments[0] if arguments else keywords["code"])
        return super().__new__(cls)

    def __init__(self, code: str, message: str, hint: str = "") -> None:
        super().__init__(code, message, hint)
        self.code = code
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return self.message

    def __reduce__(self) -> tuple[Any, ...]:
        # The default calls the class with `args`, which a subclass with its own constructor need not accept.
        return type(self).__new__, (type(self), *self.args), vars(self) | {"args": self.args}

    @property
    def errors(self) -> list["WholesumError"]:
        """Every error of the call that raised this one."""
        return [self] if self.result is None else self.result.errors

    def to_dict(self) -> dict[str, Any]:
        """Return the error as --json and the HTTP API give it."""
        return {"code": self.code, "message": self.message, "hint": self.hint}


class UsageError(WholesumError):
    """An argument is invalid, or conflicts with another."""


class InputError(WholesumError):
    """An input file or a query is malformed, ambiguous or over a limit."""


class NotFoundError(WholesumError):
    """The file, act, dataset, table or warehouse does not exist."""


class ConflictError(WholesumError):
    """The command would overwrite or break an existing file or relation."""


class ConfigurationError(WholesumError):
    """A setting, the dbt project or the installation is wrong."""


class PolicyError(WholesumError):
    """The export policy does not allow the data at its destination."""


class UpstreamError(WholesumError):
    """A publisher's service is unavailable, rejected the request, or sent an unusable response."""


class BusyError(WholesumError):
    """Another process has a lock that the command needs. The same call can succeed later."""


class DatabaseError(WholesumError):
    """The database is unreachable, or rejected a statement."""


class StorageError(WholesumError):
    """The file system failed, or the archive, journal and database do not agree."""


class BuildError(WholesumError):
    """dbt failed, or a model is out of date."""


class DataQualityError(WholesumError):
    """A gate, reconciliation, dbt test, validation or alert failed."""


class ExecutionError(WholesumError):
    """The run was interrupted, a worker process exited, or Wholesum has a bug."""


ERROR_CODES: dict[type[WholesumError], str] = {
    UsageError: """
        ARGPARSE-ERROR ARTICLE-NEEDED BAD-ACT-NAME BAD-DESTINATION BAD-PERIOD BAD-QUESTION BAD-URL FILTER-NOT-APPLICABLE
        NO-LIVE-DOWNLOAD NO-NATIVE-KEY NO-START-DATE NOTHING-PLANNED OPTION-MISSING SEVERAL-FILTERS WFS-LAYER-NEEDED
        YEARS-ONLY""",
    InputError: """
        AMBIGUOUS-ACT AMBIGUOUS-ARTICLE AMBIGUOUS-DATASET BAD-GEOJSON BAD-PARQUET BAD-QUERY BAD-QUOTES BAD-WORKBOOK
        BAD-CONTAINER
        BODY-TOO-LARGE COMMAND-FAILED EMPTY-FILE INGEST-FAILED INGEST-JSON-PARSE-ERROR INGEST-UNSUPPORTED-INPUT-FORMAT
        LAW-FILE-AMBIGUOUS LAW-FILE-UNKNOWN NO-HEADER NO-LAW-FILES NOT-A-FILE NOT-A-TABLE NOT-TEXT NUL-IN-TEXT
        QUERY-FAILED RAGGED-ROW SEVERAL-TABLES TOO-LARGE TOO-MANY-COLUMNS UNSUPPORTED-FORMAT UNSUPPORTED-VALUE""",
    NotFoundError: """
        ACT-NOT-FOUND ACT-NOT-HELD ARTICLE-NOT-FOUND COMMA-NOT-FOUND FILE-NOT-FOUND NO-JOURNAL NO-SUCH-COLUMN
        NO-SUCH-DATASET NO-SUCH-FAMILY NO-SUCH-RUN NO-SUCH-SHEET NO-SUCH-SUBJECT NO-TABLE NO-WAREHOUSE NOT-AVAILABLE
        NOT-BUILT NOT-FOUND NOT-HELD NOT-IN-CATALOG ORIGINAL-NOT-HELD TEXT-NOT-HELD UNKNOWN-COLLECTION
        WFS-NO-SUCH-LAYER""",
    ConflictError: """
        DUPLICATE-FILE FILE-EXISTS FOLDER-NOT-EMPTY NAME-TAKEN NOT-COMPLETED OUTPUT-EXISTS RESERVED-SCHEMA SHARED-FILE
        VIEWS-DEPEND""",
    ConfigurationError: """
        BAD-CATALOG BAD-SETTING BAD-SUITE CANNOT-LISTEN CATALOG-READ-ONLY DEMO-HOME EXTRA-MISSING NO-PROJECT
        PORT-UNAVAILABLE WRONG-HOME""",
    PolicyError: "OUTPUT-TRACKED PII-REFUSED",
    UpstreamError: """
        BAD-DOWNLOAD BAD-REPLY EXPORT-FAILED NOT-DELIVERED REPLY-TOO-LARGE UNSAFE-ADDRESS UPSTREAM-BLOCKED
        UPSTREAM-REFUSED UPSTREAM-UNAVAILABLE WFS-BAD-REPLY WFS-DENIED WFS-EXCEPTION WFS-FORMAT WFS-INCOMPLETE
        WFS-REPLY-TOO-LARGE WFS-VERSION""",
    BusyError: "INGEST-BUSY WAREHOUSE-BUSY",
    DatabaseError: "DATABASE-ERROR DATABASE-UNREACHABLE INGEST-DATABASE-IMPORT-ERROR",
    StorageError: """
        ARCHIVE-DAMAGED BEHIND COLUMN-GONE FAMILY-DAMAGED FILESYSTEM-ERROR FORMAT-TOO-NEW INGEST-LOCAL-FILESYSTEM-ERROR
        INPUT-RESTORED JOURNAL-BEHIND JOURNAL-DAMAGED LAW-SCHEMA-VERSION NOT-INGESTED RUN-BLOCKED RUN-DEFERRED
        RUN-NOT-APPLIED TABLE-GONE""",
    BuildError: "BUILD-FAILED DOCS-FAILED MODEL-FAILED MODEL-STALE",
    DataQualityError: """
        ALERT-DROP ALERT-STALE ALERT-UNMAPPED NOT-RECONCILED NOT-VERIFIED PUSH-MISMATCH ROWS-CHANGED TEST-FAILED
        VALIDATION-FAILED""",
    ExecutionError: "INTERRUPTED SUBPROCESS-FAILED UNEXPECTED-ERROR WORKER-DIED",
}
_ERROR_CLASSES = {code: error_class for error_class, codes in ERROR_CODES.items() for code in codes.split()}


def get_error_class(code: str) -> type[WholesumError]:
    """Return the class of `code`. A code outside `ERROR_CODES` is the name of a gate rule, which dbt models define."""
    return _ERROR_CLASSES.get(code, DataQualityError)


def make_usage_error(message: str, hint: str = "") -> WholesumError:
    """Return the error for an invalid argument. The CLI reports it as wrong usage, with exit status 2."""
    return WholesumError("ARGPARSE-ERROR", message, hint)


def to_user_error(error: BaseException) -> WholesumError:
    """Return `error` as a `WholesumError`. An exception that no input should cause becomes UNEXPECTED-ERROR."""
    if isinstance(error, WholesumError):
        return error
    if isinstance(error, KeyboardInterrupt):
        return make_interrupted_error()
    if isinstance(error, FileNotFoundError) and error.filename:
        return WholesumError("FILE-NOT-FOUND", f"{error.filename} does not exist.", "Check the path.")
    if isinstance(error, OSError):
        location = f": {error.filename}" if error.filename else ""
        return WholesumError(
            "FILESYSTEM-ERROR",
            f"{error.strerror or error}{location}.",
            "Check the path, its permissions and the free disk space, then run the same command again.",
        )
    return WholesumError(
        "UNEXPECTED-ERROR",
        f"Unexpected {type(error).__name__}: {error}",
        "This is a bug in Wholesum. Set WHOLESUM_DEBUG=1 for the traceback, and report it.",
    )


def make_interrupted_error() -> WholesumError:
    """Return the error that the journal records for a run that was interrupted or killed."""
    return WholesumError("INTERRUPTED", "The run was interrupted.", "Run the same command again to finish it.")
