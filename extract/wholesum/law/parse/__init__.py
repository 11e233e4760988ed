"""Parses Normattiva's files into raw rows, without a database."""
