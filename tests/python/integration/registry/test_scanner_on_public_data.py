import csv
import io
import json
import random

from support.files_inputs import add_file, write_file
from support.needs import get_shared_path
from support.scanning import scan_columns
from wholesum.common.encoding import decode_text


def scan_csv(path):
    text = decode_text(path.read_bytes(), path.name).removeprefix("\ufeff")
    rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=";" if ";" in text[:300] else ","))
    width = max(map(len, rows))
    return scan_columns(
        **{name: values for name, *values in zip(*(row for row in rows if len(row) == width), strict=True)}
    )


def test_public_statistics_are_not_flagged():
    paths = [*get_shared_path("data/files/no").glob("*.csv"), *get_shared_path("data/files/it").glob("*.csv")]
    assert len(paths) == 15
    assert {path.name: results for path in paths if (results := scan_csv(path))} == {}


def test_invented_identities_are_flagged():
    results = {
        column: (kind, count)
        for column, kind, count in scan_csv(get_shared_path("data/files/pii/fake-name-generator-3000.csv"))
    }
    expected = {"EmailAddress": "email", "TelephoneNumber": "phone", "CCNumber": "card", "Surname": "name"}
    expected |= {"GivenName": "name", "StreetAddress": "address", "Birthday": "birth_date"}
    assert {column: results[column] for column in expected} == {
        column: (kind, 3000) for column, kind in expected.items()
    }
    assert not {"City", "Country", "Company", "Number", "ZipCode"} & set(results)


def read_labelled_sentences():
    return json.loads(get_shared_path("data/files/pii/presidio-synth-v2.json").read_bytes())


def test_phone_recall_is_at_least_90_percent():
    columns = {
        f"c{index}": [sentence["full_text"]]
        for index, sentence in enumerate(read_labelled_sentences())
        if any(span["entity_type"] == "PHONE_NUMBER" for span in sentence["spans"])
    }
    assert sum(kind == "phone" for _, kind, _ in scan_columns(**columns)) >= 0.9 * len(columns) > 0


def test_9_of_10_columns_of_sentences_are_flagged_for_names():
    texts, generator = [sentence["full_text"] for sentence in read_labelled_sentences()], random.Random(7)
    findings = scan_columns(**{f"c{index}": generator.sample(texts, 100) for index in range(30)})
    assert sum(kind == "name" for _, kind, _ in findings) >= 27


def test_every_personal_data_case_is_flagged(duckdb_warehouse):
    paths = sorted(get_shared_path("cases/files").glob("pii-*"))
    statuses = {path.name: add_file(duckdb_warehouse, path)["datasets"][0]["pii_status"] for path in paths}
    assert len(paths) >= 12 and statuses == dict.fromkeys(statuses, "flagged")


def test_a_key_applies_to_its_values_in_every_json_layout(duckdb_warehouse, tmp_path):
    document = {
        "split": {"columns": ["id", "last_name"], "data": [[1, "Prøvesen"], [2, "Testmann"]]},
        "chart": {"cols": [{"label": "id"}, {"label": "n"}, {"label": "Tlf"}], "rows": [[1, 2, 41234567]]},
        "by_index": {"dob": {str(index): "1985-03-15" for index in range(3000)}},
        "tags": [{"Key": "Fornavn", "Value": "Åse"}, {"Key": "order", "Value": "41234567"}],
    }
    [dataset] = add_file(duckdb_warehouse, write_file(tmp_path, "layouts.json", json.dumps([document])))["datasets"]
    findings = duckdb_warehouse.fetch_all("select column_name, kind, value_count from raw_registry.findings order by 1")
    assert dataset["pii_status"] == "flagged"
    assert findings == [
        ("by_index.dob.entries[]", "birth_date", 3000),
        ("chart.rows[].value[]", "phone", 1),
        ("split.data[].value[]", "name", 2),
        ("tags[].Value", "name", 1),
    ]
