"""Runs dbt, reads its results, and rebuilds a warehouse."""
