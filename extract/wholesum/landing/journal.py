"""The append-only record of every run. With the archive, it is enough to rebuild a warehouse."""

import json
import os
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from wholesum.common.errors import WholesumError

# Covers the archive, the journal and the raw tables, which change together.
FORMAT_VERSION = 2


class Entry(NamedTuple):
    """The state of a run after its latest journal line. `seq` is that line's number."""

    run_id: str
    kind: str
    payload: dict[str, Any]
    inputs: list[str]
    status: str
    seq: int
    started_at: datetime
    finished_at: datetime | None = None
    result: dict[str, Any] = {}
    error: str | None = None


def check_format(version: int, subject: str) -> None:
    """Raise FORMAT-TOO-NEW, naming `subject`, if `version` is greater than FORMAT_VERSION."""
    if version > FORMAT_VERSION:
        raise WholesumError(
            "FORMAT-TOO-NEW",
            f"{subject} has format version {version}; this release reads up to {FORMAT_VERSION}.",
            "Upgrade Wholesum. Nothing was changed.",
        )


class Journal:
    """The journal file at `path`, parsed. Any process may read it; appending requires the home's writer lock."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.header: dict[str, Any] = {}
        self.last_seq = 0
        self._entries: dict[str, Entry] = {}
        content = path.read_bytes() if path.exists() else b""
        # A last line with no newline was truncated by a kill, and is ignored.
        self._complete_byte_count = content.rfind(b"\n") + 1
        for number, line in enumerate(content.split(b"\n")[:-1], start=1):
            try:
                self._read_record(json.loads(line))
            except (ValueError, KeyError, TypeError) as error:
                raise WholesumError(
                    "JOURNAL-DAMAGED", f"Line {number} of {path} is damaged.", "Restore the file from a backup."
                ) from error

    @property
    def home_id(self) -> str | None:
        """The id in the header, or None if the journal has not been created."""
        return self.header.get("home_id")

    @property
    def is_demo(self) -> bool:
        """Whether the journal records the demo's invented data."""
        return bool(self.header.get("demo"))

    def list_entries(self, *kinds: str) -> list[Entry]:
        """Return the runs of `kinds` (default: all), in the order of their latest lines."""
        return [entry for entry in self._entries.values() if not kinds or entry.kind in kinds]

    def list_completed(self, *kinds: str) -> list[Entry]:
        """Return the completed runs of `kinds` (default: all), in the order of completion."""
        return [entry for entry in self.list_entries(*kinds) if entry.status == "completed"]

    def get(self, run_id: str) -> Entry | None:
        """Return the run `run_id`, or None."""
        return self._entries.get(run_id)

    def create(self, demo: bool = False) -> None:
        """Write the header, with a new home id."""
        self._append({"format_version": FORMAT_VERSION, "home_id": os.urandom(16).hex(), "demo": demo})

    def upgrade_format(self) -> None:
        """Raise the header's format version to FORMAT_VERSION, so that older releases reject this home.

        The lines of all formats are alike. One byte is overwritten, which neither a kill nor a reader can see in part.
        """
        if not self.header or self.header["format_version"] == FORMAT_VERSION:
            return
        with self.path.open("r+b") as stream:
            match = re.search(rb'"format_version":\s*(\d)', stream.readline())
            assert match is not None
            os.pwrite(stream.fileno(), str(FORMAT_VERSION).encode(), match.start(1))
            os.fsync(stream.fileno())
        self.header["format_version"] = FORMAT_VERSION

    def start(self, run_id: str, kind: str, payload: dict[str, Any], inputs: list[str]) -> Entry:
        """Record that `run_id` is running, in place of any earlier attempt."""
        return self._append_status(run_id, "running", kind=kind, payload=payload, inputs=inputs)

    def complete(self, run_id: str, result: dict[str, Any]) -> Entry:
        """Record that `run_id` has completed with `result`."""
        return self._append_status(run_id, "completed", result=result)

    def fail(self, run_id: str, error: str) -> Entry:
        """Record that `run_id` has failed with the message `error`."""
        return self._append_status(run_id, "failed", error=error)

    def _append_status(self, run_id: str, status: str, **fields: Any) -> Entry:
        self._append({"at": datetime.now(UTC).isoformat(), "run_id": run_id, "status": status, **fields})
        return self._entries[run_id]

    def _append(self, record: dict[str, Any]) -> None:
        self.upgrade_format()
        line = json.dumps(record).encode() + b"\n"
        with self.path.open("ab") as stream:
            stream.truncate(self._complete_byte_count)
            stream.write(line)
            stream.flush()
            os.fsync(stream.fileno())
        self._complete_byte_count += len(line)
        # Read back from the line, so that a first run sees exactly what a replay will.
        self._read_record(json.loads(line))

    def _read_record(self, record: dict[str, Any]) -> None:
        if not self.header:
            check_format(record["format_version"], str(self.path))
            self.header = record
        else:
            run_id, timestamp, seq = record["run_id"], datetime.fromisoformat(record["at"]), self.last_seq + 1
            if record["status"] == "running":
                self._entries.pop(run_id, None)
                entry = Entry(run_id, record["kind"], record["payload"], record["inputs"], "running", seq, timestamp)
            else:
                entry = self._entries.pop(run_id)._replace(
                    status=record["status"],
                    seq=seq,
                    finished_at=timestamp,
                    result=record.get("result", {}),
                    error=record.get("error"),
                )
            self._entries[run_id] = entry
        self.last_seq += 1
