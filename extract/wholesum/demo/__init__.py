"""Invented data, taken through the real pipelines, in a home and a database of its own."""
