"""The serialized layout and journal payloads are those of release 1."""

import json

from wholesum.json_tables.layout import Column, Layout
from wholesum.json_tables.model import ELEMENT, Limits
from wholesum.json_tables.payloads import IngestPayload, WrapPayload

# Written by release 1 for the record {"n": [1.5, 1000000000000000000]}.
LAYOUT = (
    '{"stem": "a", "tables": [{"name": "a", "file_stem": "a", "path": [], "load": 1, "columns": [["_id", "id", null, '
    '1], ["n|array", "array", "n", 1]], "labels": [["n", "n"]], "row_count": 1, "has_objects": true, "widened": [], '
    '"long_integers": []}, {"name": "a_n_arr", "file_stem": "a.n[]", "path": [["n", "array"]], "load": 1, "columns": '
    '[["_parent", "parent", null, 1], ["_pos", "pos", null, 1], ["_value", "number", 0, 1], ["_value|integer", '
    '"integer", 0, 1]], "labels": [[0, "_value"]], "row_count": 2, "has_objects": false, "widened": [0], '
    '"long_integers": [0]}], "load_count": 1, "largest_chunk_bytes": 34}'
)


def test_the_layout_is_read_and_written_unchanged():
    layout = Layout.from_json(LAYOUT)
    table = layout.tables[(("n", "array"),)]
    assert (table.widened_keys, table.long_integer_keys, table.load_number) == ([ELEMENT], [ELEMENT], 1)
    assert table.columns[2] == Column("_value", "number", ELEMENT, 1)
    assert layout.to_json() == LAYOUT


def test_the_payloads_are_read_and_written_unchanged():
    text = (
        '{"name": "rides", "stem": "Rides", "verify": false, "wrap": true,'
        ' "limits": {"max_keys": 300, "max_tables": 500, "max_record_mb": 256}, "maps": ["a"]}'
    )
    payload = IngestPayload.from_dict(json.loads(text))
    assert payload == IngestPayload("rides", "Rides", False, True, Limits(300, 500, 256), ["a"])
    assert json.dumps(payload.to_dict()) == text
    assert WrapPayload("rides", "id").to_dict() == {"name": "rides", "lineage": "id"}
