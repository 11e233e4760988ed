"""Errors, settings, the home directory, and plumbing that every layer uses."""
