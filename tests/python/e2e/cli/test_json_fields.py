"""Every `--json` field that was released is still there with its type. New fields are allowed.

`e2e/stored/json_fields.json` was written by release 1. For a new command, add a case to `support.json_fields`, and its
`collect_field_types` to that file. Never change a released entry.
"""

import json

import click
import pytest

from support.json_fields import COMMAND_LINES, CommandRunner, collect_field_types
from support.stored_homes import STORED_DIRECTORY, restore_home
from wholesum.cli.main import wholesum

SNAPSHOTS = json.loads((STORED_DIRECTORY / "json_fields.json").read_text())


def list_commands(command, path=()):
    if not isinstance(command, click.Group):
        return [" ".join(path)]
    names = command.list_commands(None)
    return [leaf for name in names for leaf in list_commands(command.get_command(None, name), (*path, name))]


def find_changed_fields(released, current):
    """A field that the release only showed as null may have any type."""
    return {
        path: (types, current.get(path, "missing"))
        for path, types in released.items()
        if path not in current or (types and current[path] != types)
    }


@pytest.fixture(scope="module")
def runner(make_warehouse, tmp_path_factory, postgres):
    warehouse = make_warehouse("duckdb", "json-fields")
    restore_home(warehouse, "format_1_project")
    with CommandRunner(warehouse, tmp_path_factory.mktemp("inputs"), postgres) as runner:
        yield runner


def test_every_command_has_a_snapshot():
    assert SNAPSHOTS.keys() == COMMAND_LINES.keys()
    assert set(list_commands(wholesum)) == {name.partition(":")[0] for name in SNAPSHOTS}


def test_a_removed_or_retyped_field_is_detected():
    released = collect_field_types({"rows": [{"id": 1, "name": "a", "note": None}]})
    current = collect_field_types({"rows": [{"id": "1", "note": "b", "new": 1}]})
    assert list(find_changed_fields(released, current)) == ["rows[].id", "rows[].name"]


@pytest.mark.long
@pytest.mark.parametrize("name", COMMAND_LINES)
def test_released_fields_keep_their_types(runner, name):
    output = runner.run_case(name)
    assert not find_changed_fields(SNAPSHOTS[name], collect_field_types(output)), output["errors"]
