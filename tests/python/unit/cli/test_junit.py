from xml.etree import ElementTree

import pytest

from wholesum import WholesumError
from wholesum.cli.junit import JUnitCase, open_junit_report


def test_the_report_counts_outcomes_and_survives_any_text(tmp_path, monkeypatch):
    monkeypatch.setenv("WHOLESUM_HOME", str(tmp_path))
    path = tmp_path / "reports/build.xml"
    with pytest.raises(WholesumError), open_junit_report(path, "suite") as cases:
        cases.append(JUnitCase("model", "passed", seconds=1.5))
        cases.append(JUnitCase("test", "<ø>\x00", "failure", "]]> &\x1b"))
        cases.append(JUnitCase("model", "skipped", "skipped"))
        raise WholesumError("WAREHOUSE-BUSY", "Stopped.")
    suite = ElementTree.parse(path).find("testsuite")
    assert [suite.get(name) for name in ("name", "tests", "failures", "errors", "skipped")] == ["suite", *"4111"]
    assert [(case.get("name"), [(child.tag, child.text) for child in case]) for case in suite] == [
        ("passed", []),
        ("<ø>\ufffd", [("failure", "]]> &\ufffd")]),
        ("skipped", [("skipped", None)]),
        ("run", [("error", "Stopped.")]),
    ]
    assert b"<testsuite" in path.read_bytes()[:200], "the next run recognizes it as a report"
