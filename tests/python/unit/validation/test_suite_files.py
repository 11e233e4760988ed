"""Default suites in the user's project."""

import json

from wholesum.validation import suite_files


def test_a_new_default_replaces_only_an_unedited_copy(tmp_path, monkeypatch):
    defaults, directory = tmp_path / "defaults", tmp_path / "expectations"
    defaults.mkdir()
    monkeypatch.setattr(suite_files, "DEFAULTS_DIRECTORY", defaults)

    def install_defaults(version):
        for name in ("unedited", "edited", "invalid"):
            (defaults / f"{name}.json").write_text(json.dumps({"meta": {}, "expectations": [version]}))
        suite_files.write_default_suites(directory)

    install_defaults("old")
    edited = (directory / "edited.json").read_text().replace("old", "own")
    (directory / "edited.json").write_text(edited)
    (directory / "invalid.json").write_text("{")
    install_defaults("new")

    assert json.loads((directory / "unedited.json").read_text())["expectations"] == ["new"]
    assert [(directory / f"{name}.json").read_text() for name in ("edited", "invalid")] == [edited, "{"]


def test_the_defaults_are_used_where_they_cannot_be_copied(tmp_path):
    directory = tmp_path / "absent/expectations"
    suite_files.write_default_suites(directory)
    (suite,) = suite_files.read_suites(suite_files.list_suite_paths(directory), ["fire", "fire.bris"])
    assert suite.expectations and not directory.exists()
