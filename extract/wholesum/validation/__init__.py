"""Checks of volume and distribution that dbt tests cannot make, as they need a memory of the previous run."""
