"""Upstream responses: their journal record, size limit and errors."""

import hashlib
import json
from collections.abc import Callable
from datetime import date, datetime
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from wholesum.common.errors import WholesumError

MAX_RESPONSE_BYTES = 128 << 20

# Returns a response body by its SHA-256.
BodyLoader = Callable[[str], bytes]


class ArchivedResponse(NamedTuple):
    """The archived bodies of one slice request, and everything else that is needed to parse them again.

    `obtained_on` is None for a saved response with no known date; `obtained_at` is then the time of its import.
    """

    parser: str
    name: str
    body_hashes: list[str]
    options: dict[str, Any]
    obtained_at: str
    obtained_on: str | None

    @classmethod
    def from_payload(cls, payload: dict[str, Any]) -> "ArchivedResponse":
        """Deserialize an entry of `answers` in a run's payload."""
        return cls(
            parser=payload["reader"],
            name=payload["name"],
            body_hashes=payload["replies"],
            options=payload["options"],
            obtained_at=payload["obtained_at"],
            obtained_on=payload["obtained_on"],
        )

    def to_payload(self) -> dict[str, Any]:
        """Serialize for the journal. These keys are a stored format."""
        return {
            "reader": self.parser,
            "name": self.name,
            "replies": self.body_hashes,
            "options": self.options,
            "obtained_at": self.obtained_at,
            "obtained_on": self.obtained_on,
        }

    @property
    def obtained_time(self) -> datetime:
        """`obtained_at`, parsed."""
        return datetime.fromisoformat(self.obtained_at)

    @property
    def obtained_date(self) -> date:
        """The date of the response, or else that of its import."""
        return date.fromisoformat(self.obtained_on) if self.obtained_on else self.obtained_time.date()

    @property
    def digest(self) -> str:
        """A hash of the content. It includes the year, since the same bytes in a new year complete the old one."""
        content = [self.parser, self.body_hashes, self.options, self.obtained_on and self.obtained_date.year]
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def make_response_error(
    name: str, problem: str, hint: str = "Nothing of it was landed. Save or fetch it again."
) -> WholesumError:
    """Return a BAD-REPLY error. `problem` completes a sentence that starts with `name`."""
    return WholesumError("BAD-REPLY", f"{name} {problem}.", hint)


def make_limit_error(name: str, limit: str) -> WholesumError:
    """Return a TOO-LARGE error for the input `name`. `limit` includes its unit."""
    return WholesumError("TOO-LARGE", f"{name} is past the limit of {limit}.", "Ask for fewer years or categories.")


def read_file(path: Path) -> bytes:
    """Return the bytes at `path`, which may be a pipe. Raise TOO-LARGE past MAX_RESPONSE_BYTES."""
    with path.open("rb") as stream:
        content = b"" if path.stat().st_size > MAX_RESPONSE_BYTES else stream.read(MAX_RESPONSE_BYTES + 1)
    if max(len(content), path.stat().st_size) > MAX_RESPONSE_BYTES:
        raise make_limit_error(path.name, f"{MAX_RESPONSE_BYTES >> 20} MB")
    return content


def parse_json(content: bytes, name: str) -> Any:
    """Parse `content` in any JSON encoding. `name` identifies it in the BAD-REPLY error."""
    try:
        return orjson.loads(content.decode(json.detect_encoding(content)))
    except ValueError as error:
        problem = "is an HTML page, not JSON" if content.lstrip()[:1] == b"<" else f"is not valid JSON: {error}"
        raise make_response_error(name, problem) from None
