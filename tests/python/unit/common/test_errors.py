import ast
import pickle

import pytest

import wholesum
from support.needs import REPOSITORY
from wholesum.common.errors import ERROR_CODES, WholesumError, to_user_error

LISTED_CODES = [code for codes in ERROR_CODES.values() for code in codes.split()]


class CustomError(wholesum.UpstreamError):
    def __init__(self, cell_count):
        super().__init__("UPSTREAM-REFUSED", f"{cell_count} cells.")
        self.cell_count = cell_count


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("WAREHOUSE-BUSY", wholesum.BusyError),
        ("PII-REFUSED", wholesum.PolicyError),
        ("RAGGED-ROW", wholesum.InputError),
        ("A-RULE-OF-THE-USERS-GATE", wholesum.DataQualityError),
    ],
)
def test_the_class_follows_from_the_code(code, expected):
    error = WholesumError(code, "Message.", "Hint.")
    assert (type(error), error.code, str(error), error.errors) == (expected, code, "Message.", [error])
    assert type(WholesumError(**error.to_dict())) is expected


def test_each_class_is_exported_and_each_code_has_one_class():
    assert [getattr(wholesum, error_class.__name__) for error_class in ERROR_CODES] == list(ERROR_CODES)
    assert len(LISTED_CODES) == len(set(LISTED_CODES))


def test_every_code_that_the_source_raises_is_listed():
    codes = set()
    for path in REPOSITORY.glob("extract/**/*.py"):
        if "Error(" in (source := path.read_text("utf-8")):
            for node in ast.walk(ast.parse(source)):
                if isinstance(node, ast.Call) and len(node.args) > 1 and getattr(node.func, "id", "").endswith("Error"):
                    codes.add(getattr(node.args[0], "value", None))
    codes = {code for code in codes if isinstance(code, str) and code.isupper()}
    assert len(codes) > 50 and not codes - set(LISTED_CODES), "Add the code to ERROR_CODES."


@pytest.mark.parametrize("error", [WholesumError("NOT-BUILT", "Message.", "Hint."), CustomError(9)], ids=repr)
def test_an_error_survives_pickling(error):
    restored = pickle.loads(pickle.dumps(error))
    assert (type(restored), restored.args, vars(restored)) == (type(error), error.args, vars(error))


@pytest.mark.parametrize(
    ("error", "code"),
    [
        (FileNotFoundError(2, "No such file", "a.csv"), "FILE-NOT-FOUND"),
        (PermissionError(13, "Permission denied", "a.csv"), "FILESYSTEM-ERROR"),
        (KeyboardInterrupt(), "INTERRUPTED"),
        (KeyError("x"), "UNEXPECTED-ERROR"),
    ],
)
def test_other_exceptions_get_a_code(error, code):
    assert to_user_error(error).code == code
