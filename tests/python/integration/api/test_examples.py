import logging
import re
from unittest import mock

from support.needs import REPOSITORY


def test_the_examples_of_the_api_reference_run(demo_warehouse, tmp_path, monkeypatch, caplog, capsys):
    monkeypatch.chdir(tmp_path)
    # caplog restores the level that an example sets.
    caplog.set_level(logging.NOTSET, "wholesum")
    examples = re.findall(r"```python\n(.*?)```", (REPOSITORY / "docs/python.md").read_text("utf-8"), re.S)
    namespace = {}
    with demo_warehouse.activate(), mock.patch("logging.basicConfig"):
        for example in examples:
            exec(example, namespace)
    assert set(namespace["frame"]["status"]) == {"reconciled"} and namespace["table"].num_rows > 0
    assert "QUERY-FAILED" in capsys.readouterr().out
