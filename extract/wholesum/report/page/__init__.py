"""The audit report: one HTML file. Each module builds one or two sections, and `render` combines them."""
