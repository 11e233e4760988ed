"""Every command has an API method, and the tables of docs/python.md describe it correctly."""

import inspect
import pkgutil
import re
import runpy

import pytest

import wholesum
from support.needs import REPOSITORY
from wholesum.common.errors import ERROR_CODES, get_error_class

PAGE = (REPOSITORY / "docs/python.md").read_text("utf-8")
ROWS = re.findall(r"(?m)^\| `([a-z][^`]*)` \| `([\w.]+)\(([^`]*)\)`", PAGE)
DOMAINS = ("law", "fire", "json", "files")


def test_every_command_has_a_method():
    contexts = runpy.run_path(str(REPOSITORY / "scripts/write_command_reference.py"))["iter_commands"]()
    commands = {context.command_path.removeprefix("wholesum ") for context in contexts}
    assert commands == {command.partition(" --")[0] for command, _, _ in ROWS}


@pytest.mark.parametrize(("command", "name", "parameters"), ROWS, ids=[row[0] for row in ROWS])
def test_each_method_exists_with_the_documented_parameters(tmp_path, command, name, parameters):
    api, domain = wholesum.Warehouse(tmp_path), command.split()[0]
    api = getattr(api, domain) if domain in DOMAINS else api
    method = pkgutil.resolve_name(name) if "." in name else getattr(api, name)
    signature = inspect.signature(method)
    assert method.__doc__ and signature.return_annotation is not signature.empty
    assert set(re.findall(r"(?:^|, )(\w+)", parameters)) <= signature.parameters.keys()


def test_each_error_class_is_documented_with_one_of_its_codes():
    rows = re.findall(r"(?m)^\| `(\w+Error)` \|.*\| `([A-Z-]+)` \|$", PAGE)
    assert [name for name, _ in rows] == [error_class.__name__ for error_class in ERROR_CODES]
    assert all(get_error_class(code).__name__ == name for name, code in rows)
