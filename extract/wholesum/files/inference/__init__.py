"""Infers a column's SQL type from all its text values."""
