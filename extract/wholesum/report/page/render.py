"""Reads the sections and writes the page."""

import base64
import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from wholesum.api.base import api_method
from wholesum.api.warehouse import Warehouse
from wholesum.common.errors import WholesumError, make_usage_error
from wholesum.common.home import Home
from wholesum.common.home_directory import create_home_directory
from wholesum.common.results import CommandResult
from wholesum.database.base import Database, connect_database
from wholesum.landing.journal import Journal
from wholesum.registry.datasets import Catalog
from wholesum.registry.disclosure import TextRedactor, format_omission
from wholesum.registry.projection import read_catalog
from wholesum.report.page import activity, blocks, reconciliation
from wholesum.report.page.blocks import Chart, Section
from wholesum.report.page.fire import build_fire_section
from wholesum.report.page.law import build_law_section
from wholesum.report.page.validation import build_validation_section
from wholesum.status.health import Status, read_status

TEMPLATES = Path(__file__).with_name("templates")
SCHEMAS = ("audit", "intermediate", "fire_data", "law")


@dataclass
class ReportResult(CommandResult):
    """The path of a report, and whether it shows a healthy warehouse."""

    path: Path
    is_healthy: bool

    def to_dict(self) -> dict[str, Any]:
        """Return the --json fields of `wholesum report`."""
        return {"path": str(self.path.absolute()), "whole": self.is_healthy}


@api_method
def write_report(
    warehouse: Warehouse, output: str | os.PathLike[str] | None = None, acts: Sequence[str] = ()
) -> ReportResult:
    """Write the audit report of `warehouse` to `output`, by default report.html in its home.

    `acts` limits the timeline to the acts whose URN or title contains one of these texts. An unhealthy warehouse
    gives a warning, not an error.
    """
    home = warehouse.home
    path = Path(output or home.path / "report.html")
    if path.suffix.lower() not in (".html", ".htm"):
        # This also prevents a mistyped path from overwriting the database or an input.
        raise make_usage_error(f"The output {path} must end in .html or .htm.")
    status = read_status(home)
    page = _render_page(home, status, acts)
    if not output:
        create_home_directory(home.path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page, "utf-8", errors="replace")
    warnings = [] if status.is_healthy else ["The warehouse is not healthy. The report starts with the errors."]
    return ReportResult(path, status.is_healthy, warnings=warnings)


def _render_page(home: Home, status: Status, act_filters: Sequence[str]) -> str:
    journal, now = Journal(home.journal_path), datetime.now(UTC)
    sections: list[Section] = []
    blocked_domains: set[str] = set()
    catalog = read_catalog(home)
    redactor = TextRedactor(catalog)
    errors = [_redact_error(redactor, error) for error in status.errors]
    if home.target == "postgres" or home.duckdb_path.exists():
        with connect_database(home) as database, database.transaction():
            built_names = {name for schema, name in database.list_relations() if schema in SCHEMAS}
            if "violations" in built_names:
                rows = database.fetch_all("select distinct domain from audit.violations where severity = 'error'")
                blocked_domains = {domain for domain, in rows}
            sections = _build_sections(database, catalog, built_names, status, blocked_domains, act_filters, now)
    sections += [activity.build_dataset_section(home, journal), activity.build_run_section(journal)]
    sections = [section for section in map(_remove_empty_blocks, sections) if section.blocks]
    all_blocks = (block for section in sections for block in section.blocks)
    charts = {block.id: list(block.views.values()) for block in all_blocks if isinstance(block, Chart)}
    scripts = [_read_plotly_script(), (TEMPLATES / "page.js").read_text("utf-8")] if charts else []
    return _load_template().render(
        status=status,
        # NOT-BUILT comes last, because a build fails until the other errors are fixed.
        errors=sorted(errors, key=lambda error: error.code == "NOT-BUILT"),
        warnings=[redactor.redact_message(activity.redact_private_errors(text, journal)) for text in status.warnings],
        tiles=reconciliation.build_tiles(status.reconciliation, blocked_domains),
        sections=sections,
        charts=charts,
        scripts=scripts,
        script_sources=" ".join(map(_format_policy_hash, scripts)) or "'none'",
        database="PostgreSQL" if home.target == "postgres" else "DuckDB",
        now=now,
    )


def _redact_error(redactor: TextRedactor, error: WholesumError) -> WholesumError:
    if dataset := redactor.find_dataset(f"{error.message} {error.hint}"):
        message = f"{error.code}: {format_omission(dataset)}"
        return WholesumError(error.code, message, "Run `wholesum status --verify` to see it.")
    return error


def _build_sections(
    database: Database,
    catalog: Catalog,
    built_names: set[str],
    status: Status,
    blocked_domains: set[str],
    act_filters: Sequence[str],
    now: datetime,
) -> list[Section]:
    loaded = {row["domain"] for row in status.reconciliation} | blocked_domains
    sections = []
    if "fire" in loaded:
        sections.append(build_fire_section(database, built_names, "fire" in blocked_domains))
    if "law" in loaded:
        sections.append(build_law_section(database, built_names, "law" in blocked_domains, act_filters, now.date()))
    if status.reconciliation:
        # This section precedes the charts only if there are errors.
        section = reconciliation.build_reconciliation_section(database, status.reconciliation, catalog)
        sections.insert(len(sections) if status.is_healthy else 0, section)
    if "validations" in built_names:
        sections.append(build_validation_section(database, catalog))
    return sections


def _remove_empty_blocks(section: Section) -> Section:
    return section._replace(
        blocks=[block for block in section.blocks if (block.views if isinstance(block, Chart) else block.rows)]
    )


def _read_plotly_script() -> str:
    return Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js"))).read_text("utf-8")


def _format_policy_hash(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"


def _format_inline_code(value: Any) -> Markup:
    """Escape `value`, and convert text between backticks to <code> elements."""
    parts = blocks.format_value(value).split("`")
    if len(parts) % 2 == 0:
        return Markup.escape("`".join(parts))
    return Markup().join(
        Markup("<code>{}</code>").format(part) if index % 2 else part for index, part in enumerate(parts)
    )


def _load_template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "format_value": blocks.format_value,
        "format_inline_code": _format_inline_code,
        "format_count": blocks.format_count,
    }
    environment.tests |= {
        "numeric": blocks.is_number,
        "badge": lambda cell: isinstance(cell, blocks.Badge),
        "chart": lambda block: isinstance(block, Chart),
    }
    environment.globals["status_classes"] = blocks.STATUS_CLASSES
    return environment.get_template("page.html")
