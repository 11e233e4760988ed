"""The typed Python API. The command line and the HTTP server only parse arguments, call it and format its results."""
