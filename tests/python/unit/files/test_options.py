import json

import pytest

from wholesum.common.errors import UsageError
from wholesum.files.options import Options
from wholesum.files.wfs.layer_reader import LayerMetadata
from wholesum.files.wfs.options import LayerOptions
from wholesum.files.wfs.service_url import ServiceUrl

STORED_OPTIONS = (
    '{"delimiter": ";", "encoding": "cp865", "no_quotes": true, "ragged": true, "header_row": 2, "data_row": 4,'
    ' "keep_footer": true, "decimal": ",", "date_order": "dmy", "text_columns": ["a"], "trim": true, "no_scan": true,'
    ' "accounting_signs": true}'
)


@pytest.mark.parametrize(
    "record_class, stored",
    [
        (Options, STORED_OPTIONS),
        (LayerOptions, '{"format": "gml", "crs": "25833", "swap_axes": false}'),
        (LayerMetadata, '{"feature_count": 3, "types": {"id": "bigint"}, "is_untyped": false, "warnings": ["w"]}'),
    ],
)
def test_the_journal_format_round_trips_with_every_field(record_class, stored):
    record = record_class.from_dict(json.loads(stored))
    assert json.dumps(record.to_dict()) == stored
    assert len(record.to_dict()) == len(record._fields)


def test_missing_keys_give_the_defaults():
    assert Options.from_dict({}) == Options()


def test_validation_gives_the_canonical_form():
    options = Options(delimiter="tab", encoding="UTF8", text_columns="zip").validate()
    assert (options.delimiter, options.encoding, options.text_columns) == ("\t", "utf-8", ("zip",))


@pytest.mark.parametrize(
    "name, value",
    [
        ("delimiter", ";;"),
        ("delimiter", '"'),
        ("encoding", "base64"),
        ("decimal", ";"),
        ("date_order", "ydm"),
        ("header_row", -1),
        ("data_row", 0),
    ],
)
def test_an_invalid_option_is_named(name, value):
    with pytest.raises(UsageError, match=f"^{name}="):
        Options(**{name: value}).validate()


def test_layer_options_take_precedence_over_the_url_and_the_previous_load():
    url, previous = ServiceUrl("https://maps.example.org/wfs?srsName=EPSG:3035"), LayerOptions("gml", "25833", True)
    assert LayerOptions().merge(url, previous) == LayerOptions("gml", "EPSG:3035", True)
    assert LayerOptions("geojson", "4326", False).merge(url, previous) == LayerOptions("geojson", "4326", False)
