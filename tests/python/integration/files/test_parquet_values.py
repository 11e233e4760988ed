from datetime import datetime, timedelta

import duckdb

from support.files_inputs import add_file

UUID_TEXT = "550e8400-e29b-41d4-a716-446655440000"


def test_infinities_uuids_and_intervals_are_usable_in_sql(warehouse, tmp_path):
    with duckdb.connect() as connection:
        connection.execute(
            f"""copy (
                select n, t::date as day, t::timestamp as local, t::timestamp::timestamptz as zoned,
                    uuid '{UUID_TEXT}' as id, interval '2 days 3500 milliseconds' as span, [n * 'nan'::double] as nested
                from (values (1, 'infinity'), (2, '-infinity'), (3, '9999-12-30'), (4, null)) as v(n, t)
            ) to '{tmp_path}/limits.parquet'"""
        )
    add_file(warehouse, tmp_path / "limits.parquet")
    for name in "day", "local", "zoned":
        rows = warehouse.fetch_all(
            f"""select "{name}" = 'infinity', "{name}" = '-infinity' from main.limits order by n"""
        )
        assert rows == [(True, False), (False, True), (False, False), (None, None)]
    assert warehouse.fetch_all(
        'select "local", cast(cast(id as uuid) as text), cast(span as interval), nested from main.limits where n = 3'
    ) == [(datetime(9999, 12, 30), UUID_TEXT, timedelta(days=2, seconds=3.5), '["NaN"]')]
    assert "infinity" in warehouse.run("query", "select cast(day as text) from main.limits").stdout
    warehouse.run("files", "show", "limits")
