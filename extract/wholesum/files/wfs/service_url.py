"""A service's URL, and the masking of its credentials."""

import hashlib
import re
from urllib.parse import parse_qsl, quote, quote_plus, unquote, urlencode, urlsplit

from wholesum.common.errors import WholesumError

MASK = "***"
# The client sets these, so they are removed from a pasted GetCapabilities or GetFeature link.
_PROTOCOL_PARAMETERS = {
    "service",
    "request",
    "version",
    "acceptversions",
    "typename",
    "typenames",
    "outputformat",
    "srsname",
}
_PROTOCOL_PARAMETERS |= {"count", "maxfeatures", "startindex", "resulttype"}
# An API key can have any parameter name, so every other value is treated as a secret.
_PUBLIC_PARAMETERS = {
    "map",
    "bbox",
    "filter",
    "cql_filter",
    "exp_filter",
    "propertyname",
    "sortby",
    "viewparams",
    "language",
}
_SECRET_NAME = re.compile("token|key|pass|pwd|secret|auth|ticket|user|login|sig|session|credential", re.IGNORECASE)
_PATH_PARAMETER = re.compile(r"(?<=;)([^=/;]+)=([^/;]+)")


class ServiceUrl:
    """A parsed URL. `query` has all its parameters by lower-case name, and `parameters` those that are sent."""

    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url.strip())
            is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_valid = False
        if not is_valid:
            raise WholesumError("BAD-URL", "The URL is not a valid http or https URL.", "Give the full URL, in quotes.")
        self.base = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        self.credentials = (unquote(parts.username), unquote(parts.password or "")) if parts.username else None
        query = parse_qsl(parts.query, keep_blank_values=True)
        self.query = {name.lower(): value for name, value in query}
        self.parameters = [(name, value) for name, value in query if name.lower() not in _PROTOCOL_PARAMETERS]
        masked_parameters = [(name, value) for name, value in self.parameters if name.lower() not in _PUBLIC_PARAMETERS]
        masked_parameters += _PATH_PARAMETER.findall(parts.path)
        # Masking a short, harmless value such as `lang=en` would corrupt a response.
        self._secrets = [
            (name, value) for name, value in masked_parameters if len(value) >= 8 or _SECRET_NAME.search(name)
        ]

    @property
    def layer_name(self) -> str | None:
        """The layer that a pasted GetFeature link names."""
        return self.query.get("typenames") or self.query.get("typename")

    def format_masked(self, **extra_parameters: str) -> str:
        """Return the URL with `extra_parameters`, without its login, and with every possible secret masked."""
        parameters = [(name, value if name.lower() in _PUBLIC_PARAMETERS else MASK) for name, value in self.parameters]
        query = urlencode([*parameters, *extra_parameters.items()], safe="*:/,")
        return _PATH_PARAMETER.sub(rf"\1={MASK}", self.base) + (f"?{query}" if query else "")

    def compute_layer_key(self, layer: str) -> str:
        """Return the journal's key of `layer`. It depends on masked parameters, except passwords and tokens."""
        identifying_parameters = sorted(
            (name.lower(), value) for name, value in self.parameters if not _SECRET_NAME.search(name)
        )
        return hashlib.sha256(
            repr((self.format_masked().partition("?")[0], identifying_parameters, layer)).encode()
        ).hexdigest()[:10]

    def mask_message(self, text: str) -> str:
        """Replace the URL's secrets in `text` with `MASK`."""
        values = [value for _, value in self._secrets] + list(self.credentials or ())
        for value in filter(None, values):
            text = re.sub(rf"(?<![A-Za-z0-9])(?:{_make_encodings_pattern(value)})(?![A-Za-z0-9])", MASK, text)
        return text

    def mask_response(self, content: bytes) -> bytes:
        """Mask the secrets that a server echoes in its links to the next page and to the schema."""
        for name, value in self._secrets:
            pattern = rf"(?i)({re.escape(name)}(?:=|%3D))(?:{_make_encodings_pattern(value)})"
            content = re.sub(pattern.encode(), rb"\1" + MASK.encode(), content)
        return content


def _make_encodings_pattern(value: str) -> str:
    return "|".join(map(re.escape, sorted({value, quote(value), quote(value, ""), quote_plus(value)})))
