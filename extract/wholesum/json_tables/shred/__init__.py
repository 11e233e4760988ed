"""From JSON text to one Parquet file for each table, with no database."""
