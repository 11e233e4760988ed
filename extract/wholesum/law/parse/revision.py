"""The constants that decide whether a document must be parsed again. `status` reads them without the parser."""

# Increment it when a change in this package alters the raw rows: files are then parsed again.
# For a change that affects few files, see reparsing.py.
PARSER_VERSION = 1
REVISED_PREFIX = "r2-"
# Authority, type and at least a year, with a number after any semicolon. Python and both databases read this pattern.
COMPLETE_URN = "urn:nir:([^:]+:[^:]+:[0-9]{4}[^;]*(;[^;].*)?|stato:costituzione.*)"
