"""Finds personal data in every value of a dataset, and reports only column, kind and count."""

from wholesum.registry.pii.identifiers import redact_identifiers
from wholesum.registry.pii.scanner import Finding, Scanner

__all__ = ["Finding", "Scanner", "redact_identifiers"]
