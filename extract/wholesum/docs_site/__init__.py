"""The dbt documentation site: building it, and serving it on loopback."""
