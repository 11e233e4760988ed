import os

import pytest

from wholesum.common.environment import set_environment


def test_variables_are_restored_after_an_error(monkeypatch):
    monkeypatch.setenv("WHOLESUM_TEST_OLD", "before")
    with pytest.raises(KeyError), set_environment({"WHOLESUM_TEST_OLD": "1", "WHOLESUM_TEST_NEW": "2"}):
        raise KeyError(os.environ["WHOLESUM_TEST_OLD"] + os.environ["WHOLESUM_TEST_NEW"])
    assert os.environ["WHOLESUM_TEST_OLD"] == "before" and "WHOLESUM_TEST_NEW" not in os.environ
