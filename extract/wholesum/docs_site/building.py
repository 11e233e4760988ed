"""Builds the site, and copies only its three files: dbt's output directory also contains logs and compiled SQL."""

import hashlib
import json
from pathlib import Path

from wholesum.common.errors import WholesumError
from wholesum.common.home import Home
from wholesum.registry.disclosure import TextRedactor, format_id
from wholesum.registry.projection import read_catalog
from wholesum.registry.restricted_nodes import find_restricted_nodes, remove_nodes
from wholesum.transform.dbt_runner import get_output_directory, run_dbt
from wholesum.workspace import open_session

SITE_FILES = ("index.html", "manifest.json", "catalog.json")
# dbt's page is one inline AngularJS bundle. It may run, and reach nothing but the site itself.
CONTENT_SECURITY_POLICY = (
    "default-src 'self' data: blob:; script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline';"
    " form-action 'none'"
)
# On a phone dbt's tree leaves no room for the page. Search and links still reach every model.
NARROW_STYLE = (
    "@media (max-width: 700px) { .app-menu { display: none !important } body, .app { min-width: 0 !important }"
    " .app-content table { display: block; overflow-x: auto; white-space: nowrap } }"
)
HEAD = (
    f'<head><meta http-equiv="Content-Security-Policy" content="{CONTENT_SECURITY_POLICY}">'
    f"<style>{NARROW_STYLE}</style>"
)
# A browser fetches an icon's address before AngularJS has filled it in, and logs an error, unless it is bound late.
EARLY_ICON, LATE_ICON = b'<use xlink:href="{{', b'<use ng-attr-href="{{'
CHECKSUM_PREFIX = b"\n<!-- wholesum site checksum: "

Site = dict[str, bytes]


def export_site(home: Home, directory: Path) -> list[str]:
    """Build the site and write it to `directory`. Return a warning for each dataset that it omits."""
    check_site_directory(directory)
    site, warnings = _build_site(home)
    _write_site(site, directory)
    return warnings


def _build_site(home: Home) -> tuple[Site, list[str]]:
    """Return the site without the nodes of restricted datasets, and a warning for each such dataset."""
    with open_session(home) as session:
        paths = [get_output_directory(home) / name for name in SITE_FILES]
        for path in paths:
            path.unlink(missing_ok=True)
        result = run_dbt(session, ["docs", "generate"])
        if result.errors:
            causes = " ".join(error.message for error in result.errors)
            raise WholesumError("DOCS-FAILED", f"The site was not built. {causes}", "Fix the cause, then run it again.")
        site = {path.name: path.read_bytes() for path in paths}
    page = site["index.html"].replace(b"<head>", HEAD.encode(), 1)
    site["index.html"] = page.replace(EARLY_ICON, LATE_ICON)
    restricted = find_restricted_nodes(json.loads(site["manifest.json"]), TextRedactor(read_catalog(home)))
    if restricted:
        for name in ("manifest.json", "catalog.json"):
            site[name] = json.dumps(remove_nodes(json.loads(site[name]), restricted)).encode()
    return site, [
        f"The site omits {name} and its descendants, as it may contain personal data. See `wholesum files review`."
        for name in sorted(set(map(format_id, restricted.values())))
    ]


def check_site_directory(directory: Path) -> None:
    """Raise unless each of `SITE_FILES` in `directory` is absent, or as an earlier `export_site` wrote it."""
    existing = {name: (directory / name).read_bytes() for name in SITE_FILES if (directory / name).exists()}
    page, separator, checksum = existing.get("index.html", b"").rpartition(CHECKSUM_PREFIX)
    if separator:
        is_own = checksum == _format_checksum(existing | {"index.html": page})
    else:
        # Release 1 wrote no checksum.
        is_own = f'content="{CONTENT_SECURITY_POLICY}"'.encode() in checksum
    if existing and not is_own:
        raise WholesumError(
            "FOLDER-NOT-EMPTY",
            f"{directory} contains files that you wrote or edited, and that the site would overwrite.",
            f"Name another directory, or delete {', '.join(existing)} there.",
        )


def _format_checksum(site: Site) -> bytes:
    return hashlib.sha256(b"".join(site.get(name, b"") for name in SITE_FILES)).hexdigest().encode() + b" -->\n"


def _write_site(site: Site, directory: Path) -> None:
    """Write the files, with a checksum of all three at the end of index.html."""
    directory.mkdir(parents=True, exist_ok=True)
    for name, content in site.items():
        checksum = CHECKSUM_PREFIX + _format_checksum(site) if name == "index.html" else b""
        (directory / name).write_bytes(content + checksum)
