"""Random tables, saved by other libraries, come back cell by cell."""

import pytest

from support.random_tables import WRITERS, list_differences, write_random_table
from support.typed_reading import read_typed_file


@pytest.mark.parametrize("seeds", [range(8), pytest.param(range(8, 60), marks=pytest.mark.long)], ids=["few", "many"])
@pytest.mark.parametrize("file_name", WRITERS)
def test_every_cell_is_equal_or_a_warning_names_its_column(tmp_path, file_name, seeds):
    differences = []
    for seed in seeds:
        path, expected_columns = write_random_table(tmp_path, file_name, seed)
        columns, _, warnings = read_typed_file(path)
        differences += list_differences(path, expected_columns, columns, warnings)
    assert not differences, "\n".join(differences)


def test_the_comparison_detects_a_changed_value_type_or_row_count(tmp_path):
    for actual in [1125], ["1.125"], [1.125, 1.125]:
        assert list_differences(tmp_path / "a.csv", {"depth": [1.125]}, {"depth": actual}, ["Column other stays text"])
