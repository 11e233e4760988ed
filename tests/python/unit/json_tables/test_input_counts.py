"""The counts that are taken from the input's bytes."""

import json
import random

import pytest

from wholesum.json_tables.model import InputFile
from wholesum.json_tables.shred import chunks, input_counts
from wholesum.json_tables.shred.duplicate_keys import count_repeated_values
from wholesum.json_tables.shred.input_counts import count_input


def make_value(rng, depth=0):
    text = "".join(rng.choices('\\\\""[]{},: aå\n\x7f', k=rng.choice([0, 1, 3, 90])))
    kind = rng.randrange(4 if depth < 4 else 2)
    if kind < 2:
        return text if kind else rng.choice([None, True, False, 0, -1.5e300, 10**30])
    items = [make_value(rng, depth + 1) for _ in range(rng.randrange(4))]
    return items if kind == 2 else {f"{text}{index}": item for index, item in enumerate(items)}


def count_values(value):
    children = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return 1 + sum(map(count_values, children))


def read_chunks(path, text):
    path.write_text(text)
    inputs = chunks.Inputs([InputFile(path.name, path)], max_record_mb=1)
    inputs.find_sequences()
    return list(inputs)


def test_counts_equal_those_of_the_parsed_records(tmp_path, monkeypatch, small_chunks):
    monkeypatch.setattr(input_counts, "BLOCK_BYTES", 128)
    for seed in range(200):
        rng = random.Random(seed)
        records = [make_value(rng) for _ in range(rng.randrange(2, 12))]
        options = {"indent": rng.choice([None, 1]), "ensure_ascii": rng.random() < 0.5}
        sequence = rng.choice(["\n", "\r\n", " "]).join(json.dumps(record, **options) for record in records)
        parts = read_chunks(tmp_path / "input.json", json.dumps(records, **options) if seed % 2 else sequence)
        totals = [sum(counts) for counts in zip(*map(count_input, parts), strict=True)]
        assert totals == [len(records), sum(map(count_values, records))], seed
        assert sum(map(count_repeated_values, parts)) == 0


@pytest.mark.parametrize(
    "text, expected_count",
    [
        ('{"a":1,"a":1}', 1),
        ('[{"a":[1,{"b":2}],"\\u0061":[1,{"b":2}]},[{"c":1,"c":1,"c":1}]]', 6),
        ('{"a":{"b":1,"b":1},"a":{"b":1}} 5 "x"', 3),
    ],
)
def test_repeated_values_are_counted_once(tmp_path, text, expected_count):
    assert sum(map(count_repeated_values, read_chunks(tmp_path / "input.json", text))) == expected_count
