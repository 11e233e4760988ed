from wholesum.database.base import connect_database
from wholesum.registry.checksums import compute_checksum


def test_a_checksum_depends_on_the_rows_and_not_on_their_order(warehouse):
    numbers = "select n from generate_series(1, 5000) as numbers (n)"
    with warehouse.activate(), connect_database(warehouse.home, write=True) as database:
        database.execute("create schema sample")
        database.execute(f"create table sample.ascending as {numbers} order by n")
        database.execute(f"create table sample.descending as {numbers} order by n desc")
        expected = compute_checksum(database, "sample", "ascending")
        assert compute_checksum(database, "sample", "descending") == expected
        database.execute("update sample.descending set n = 0 where n = 1")
        assert compute_checksum(database, "sample", "descending") != expected
