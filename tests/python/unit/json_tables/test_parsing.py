"""Chunk boundaries, and the errors for malformed and unsupported input."""

import bz2
import gzip
import json
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.json_strategies import VALUES
from wholesum.common.errors import InputError
from wholesum.json_tables.layout import Layout
from wholesum.json_tables.model import InputFile, Limits
from wholesum.json_tables.reconstruction import serialize_record
from wholesum.json_tables.shred import chunks
from wholesum.json_tables.shred.conversion import convert_inputs
from wholesum.json_tables.shred.parsing import parse_exactly

VALID_LINES = '{"a": "secret"}\n' * 50
MALFORMED = {
    "comma": (VALID_LINES + '{"é": "secret",}\n' + VALID_LINES, "line 51, column 16: expecting property name"),
    "cut line": (VALID_LINES + '{"a": "secret",\n' + VALID_LINES, "line 51, column 16: the line ends before"),
    "cut array": ("[" + '"secret",\n' * 90 + '"sec', "line 91, column 1: unterminated string"),
    "trailing comma": ("[" + "1,\n" * 256 + "]", "line 257, column 1: expecting value"),
    "two commas": ("[1," + " " * 900 + ",2]", "line 1, column 904: expecting value"),
    "after array": ("[1, 2]\n secret", "line 2, column 2: expecting value"),
    "nan": (VALID_LINES + '{"NaN": NaN, "b": nan}', "line 51, column 19: expecting value"),
    "duplicate": (VALID_LINES + '{"é":"secret","b":{},"é":2}', 'line 51, column 22: the duplicate key "é" has another'),
    "nested duplicate": ('[{"a":"}{"},\n{"b":[{"a":1,\n "\\u0061":true}]}]', 'line 3, column 2: the duplicate key "a"'),
    "flagged duplicate": ('{"secret@a.no":1,"secret@a.no":2}', 'line 1, column 18: the duplicate key "<email>"'),
    "latin-1": (VALID_LINES.encode() + b'{"a": "secr\xe9t"}', "line 51, column 12: the text is not UTF-8"),
    "comment": (VALID_LINES + "// secret", "line 51, column 1: expecting value; JSON has no comments"),
    "last comma": ("[[1, ]]", "line 1, column 6: expecting value; JSON allows no comma before"),
    "csv": ("name,secret\n1,2\n", "line 1, column 1: expecting value"),
    "form feed": ('{"a": 1}\n{"a": 2}\x0c', "line 2, column 9: expecting value"),
}


def get_conversion_error(directory, content):
    path = directory / "bad.json"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(InputError) as raised:
        convert_inputs([InputFile(path.name, path)], Layout("bad"), Limits(300, 500, 1), [], directory, worker_count=1)
    return raised.value


@pytest.mark.parametrize("case", MALFORMED)
def test_a_parse_error_has_its_position_and_no_value(tmp_path, small_chunks, case):
    content, expected = MALFORMED[case]
    error = get_conversion_error(tmp_path, content)
    assert error.code == "INGEST-JSON-PARSE-ERROR"
    assert error.message.startswith(f"bad.json, {expected}") and "secret" not in error.message


@pytest.mark.parametrize(
    "content, expected",
    [
        (" \n", "is empty"),
        (gzip.compress(VALID_LINES.encode())[:-12], "truncated gzip"),
        (bz2.compress(VALID_LINES.encode()), "compressed, and not with gzip"),
        ('{"a":' * 101 + "1" + "}" * 101, "column 501: values are nested more than 100 levels"),
        ("[" * 500_000 + "]" * 500_000, "nested more than 100 levels"),
        ('{"a": "' + "x" * 3_000_000 + '"}', "line 1, column 1: a record is larger than 1 MB"),
    ],
    ids=["empty", "gzip", "bzip2", "deep", "very deep", "large"],
)
def test_unsupported_input(tmp_path, small_chunks, content, expected):
    error = get_conversion_error(tmp_path, content)
    assert error.code == "INGEST-UNSUPPORTED-INPUT-FORMAT" and expected in error.message


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(VALUES, min_size=2, max_size=8), st.sampled_from([None, 0, 2]), st.integers(4, 60), st.booleans())
def test_chunks_end_between_records(tmp_path_factory, records, indent, chunk_bytes, is_array):
    path = tmp_path_factory.getbasetemp() / "chunks.json"
    path.write_text("\r\n".join(json.dumps(value, indent=indent) for value in ([records] if is_array else records)))
    with mock.patch.object(chunks, "CHUNK_BYTES", chunk_bytes):
        inputs = chunks.Inputs([InputFile("chunks.json", path)], max_record_mb=1)
        inputs.find_sequences()
        assert [json.loads(serialize_record(record)) for chunk in inputs for record in parse_exactly(chunk)] == records
