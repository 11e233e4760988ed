"""Fetches acts from Normattiva's open-data service into the archive, independently of what has been ingested."""
