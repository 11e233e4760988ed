"""`wholesum.sources` in a new process."""

import subprocess
import sys

PROGRAM = """
import sys
from wholesum import sources
assert not {"dlt", "pyarrow"} & set(sys.modules)
assert not hasattr(sources, "unknown_source")
print(*(getattr(sources, name).__name__ for name in dir(sources)))
"""


def test_the_seven_sources_are_imported_on_first_use():
    names = subprocess.run(
        [sys.executable, "-c", PROGRAM], stdout=subprocess.PIPE, text=True, check=True
    ).stdout.split()
    assert names == [f"{name}_source" for name in ("brask", "bris", "file", "json", "normattiva", "ssb", "wfs")]
