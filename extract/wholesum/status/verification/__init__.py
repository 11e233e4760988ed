"""`status --verify`: compares the warehouse's tables with a replica that is loaded from the archive."""
