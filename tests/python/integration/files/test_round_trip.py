"""A random table from each writer comes back from the database cell by cell."""

from support.files_inputs import add_file, fetch_table_rows
from support.random_tables import WRITERS, list_differences, write_random_table


def test_every_cell_is_equal_or_a_warning_names_its_column(warehouse, tmp_path):
    for seed, file_name in enumerate(WRITERS, start=100):
        path, expected_columns = write_random_table(tmp_path, file_name, seed)
        output = add_file(warehouse, path, status=None)
        [dataset] = output["datasets"]
        names = warehouse.fetch_all(
            f"select column_name from information_schema.columns where table_name = '{dataset['table_name']}'"
            " and table_schema = 'main' order by ordinal_position"
        )
        values = zip(*fetch_table_rows(warehouse, dataset), strict=True)
        columns = {name: list(column) for (name,), column in zip(names, values, strict=True)}
        assert list_differences(path, expected_columns, columns, output["warnings"]) == []
