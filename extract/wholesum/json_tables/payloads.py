"""The payloads of the JSON runs in the journal. Their keys are a stored format."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from wholesum.json_tables.model import Limits

INGEST_KIND = "json.ingest"
WRAP_KIND = "json.wrap"


class IngestPayload(NamedTuple):
    """The options of a `json.ingest` run. `maps` are the manifest paths that were named with --map."""

    family_name: str
    stem: str
    verify: bool
    wrap: bool
    limits: Limits
    maps: Sequence[str]

    def to_dict(self) -> dict[str, Any]:
        """Serialize the options for the journal."""
        return {
            "name": self.family_name,
            "stem": self.stem,
            "verify": self.verify,
            "wrap": self.wrap,
            "limits": {
                "max_keys": self.limits.max_keys,
                "max_tables": self.limits.max_tables,
                "max_record_mb": self.limits.max_record_mb,
            },
            "maps": list(self.maps),
        }

    @classmethod
    def from_dict(cls, payload: Mapping[str, Any]) -> "IngestPayload":
        """Deserialize the payload of a run that has not been purged."""
        stored_limits = payload["limits"]
        limits = Limits(stored_limits["max_keys"], stored_limits["max_tables"], stored_limits["max_record_mb"])
        return cls(payload["name"], payload["stem"], payload["verify"], payload["wrap"], limits, payload["maps"])


class WrapPayload(NamedTuple):
    """The options of a `json.wrap` run. `lineage` identifies the family across replacements."""

    family_name: str
    lineage: str

    def to_dict(self) -> dict[str, Any]:
        """Serialize the options for the journal."""
        return {"name": self.family_name, "lineage": self.lineage}

    @classmethod
    def from_dict(cls, payload: Mapping[str, Any]) -> "WrapPayload":
        """Deserialize the payload of a run that has not been purged."""
        return cls(payload["name"], payload["lineage"])
