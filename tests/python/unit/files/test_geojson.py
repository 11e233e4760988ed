"""NaN, Infinity, long numbers and duplicate keys in GeoJSON."""

import pytest

from wholesum.common.errors import InputError
from wholesum.files.readers.geojson import GEOMETRY, read_geojson


def read_columns(directory, properties, geometry="null", ending="]}"):
    features = ",".join(f'{{"type":"Feature","geometry":{geometry},"properties":{text}}}' for text in properties)
    path = directory / "layer.geojson"
    path.write_text(f'\ufeff{{"type":"FeatureCollection","features":[{features}{ending}')
    table = read_geojson(path)
    [batch] = table.batches
    assert table.input_row_count == len(properties)
    return {label: array.to_pylist() for label, array in batch.items()}, table.declared_types


def test_constants_are_numbers_only_outside_strings(tmp_path):
    constants = ["NaN", "Infinity", "-Infinity", "1.5"] * 500
    properties = [f'{{"a":{text},"b":"\\\\\\" NaN","c":[{text},99999999999999.99,1.50,true]}}' for text in constants]
    geometry = '{"type":"Point","coordinates":[NaN,60.5]}'
    columns, types = read_columns(tmp_path, properties, geometry)
    assert (columns["a"], types["a"]) == (constants, "number")
    assert set(columns["b"]) == {'\\" NaN'} and set(columns[GEOMETRY]) == {geometry}
    assert columns["c"] == [f"[{text},99999999999999.99,1.5,true]" for text in constants]


@pytest.mark.parametrize("properties, ending", [('{"a":NaN}', ',"cut'), ('{"a":Inf,"b":NaN}', "]}")])
def test_malformed_text_beside_a_constant_is_rejected(tmp_path, properties, ending):
    with pytest.raises(InputError, match="not valid JSON"):
        read_columns(tmp_path, [properties], ending=ending)


@pytest.mark.parametrize("duplicate", ['{"k":1,"k":true}', '{"a":[{"k":"secret","k":""}]}'])
def test_a_duplicate_key_is_rejected_by_feature(tmp_path, duplicate):
    with pytest.raises(InputError, match='^Feature 2 has the duplicate key "k", with different values.$'):
        read_columns(tmp_path, ['{"k":1.5,"k":1.5}', duplicate, "{}"])
