"""The list of datasets, their shared load path, the scan for personal data, and the export policy."""
