"""The options of a WFS download."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from wholesum.common.errors import make_usage_error
from wholesum.files.wfs.service_url import ServiceUrl

# In order of preference.
VERSIONS = ("2.0.0", "1.1.0")
FORMATS = ("geojson", "gml")
DEFAULT_PAGE_SIZE = 5_000


class LayerOptions(NamedTuple):
    """The options that affect a layer's contents. A refresh reuses them. None selects the server's default."""

    format: str | None = None
    crs: str | None = None
    swap_axes: bool | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return the `choices` object of a journal payload. Its keys are a stored format."""
        return {"format": self.format, "crs": self.crs, "swap_axes": self.swap_axes}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "LayerOptions":
        """Deserialize the result of `to_dict`."""
        return cls(format=stored["format"], crs=stored["crs"], swap_axes=stored["swap_axes"])

    def merge(self, url: ServiceUrl, previous: "LayerOptions | None" = None) -> "LayerOptions":
        """Fill the options that are None from the `srsName` in `url`, and then from the `previous` load."""
        previous = previous or LayerOptions()
        return LayerOptions(
            previous.format if self.format is None else self.format,
            url.query.get("srsname", previous.crs) if self.crs is None else self.crs,
            previous.swap_axes if self.swap_axes is None else self.swap_axes,
        )

    def validate(self) -> "LayerOptions":
        """Return the options with `format` in lower case. Raises UsageError if it is not one of `FORMATS`."""
        if self.format is not None and self.format.lower() not in FORMATS:
            raise make_usage_error(f"format={self.format!r} is not one of {', '.join(FORMATS)}.")
        return self._replace(format=self.format and self.format.lower())


def check_request_options(version: str | None, page_size: int) -> None:
    """Raise UsageError if `version` is not supported, or `page_size` is not positive."""
    if version not in (None, *VERSIONS):
        raise make_usage_error(f"version={version!r} is not one of {', '.join(VERSIONS)}.")
    if page_size < 1:
        raise make_usage_error(f"page_size={page_size} is less than 1.")
