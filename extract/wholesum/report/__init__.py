"""The audit report."""

from wholesum.report.page.render import ReportResult, write_report

__all__ = ["ReportResult", "write_report"]
