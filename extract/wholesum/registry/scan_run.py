"""The run that a handler gets in order to parse and scan the inputs of a completed load, and to load nothing."""

from collections import deque
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from wholesum.common.errors import WholesumError
from wholesum.landing.journal import Entry
from wholesum.landing.run import Run
from wholesum.landing.session import Session

if TYPE_CHECKING:
    from dlt.extract.source import DltSource


class ScanRun(Run):
    """Presents the completed load `entry` as a first run, so that its parser scans. It has no pipeline."""

    def __init__(self, session: Session, entry: Entry, temp_directory: Path) -> None:
        super().__init__(session.home, session.journal, entry._replace(status="running"), temp_directory)

    def extract(self, source: "DltSource") -> None:
        """Run `source`, and discard its batches."""
        from dlt.extract.exceptions import ResourceExtractionError

        from wholesum.landing.dlt_isolation import isolate_dlt

        try:
            with isolate_dlt():
                deque(source, maxlen=0)
        except ResourceExtractionError as error:
            raise error.__cause__ if isinstance(error.__cause__, WholesumError | OSError) else error from None

    def connect(self) -> NoReturn:
        """Raise, because the export policy has not been checked."""
        raise RuntimeError("A ScanRun must not connect to the database.")
