from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wholesum.files.inference.column_types import ColumnType
from wholesum.files.options import Options
from wholesum.files.text_arrays import to_text_array


def infer_column(*batches, label="value", exact_decimals=False, **options):
    column, arrays = ColumnType(), [to_text_array(batch) for batch in batches]
    for array in arrays:
        column.add_array(array)
    column.infer(label, lambda: iter(arrays), None, Options(**options))
    values = [value for array in arrays for value in column.convert(array, exact_decimals).to_pylist()]
    return column.converter.sql_type if column.converter else "text", values, " ".join(column.warnings)


@pytest.mark.parametrize(
    "texts, sql_type, values",
    [
        (["0", "-12", " 7 ", "+3", ""], "bigint", [0, -12, 7, 3, None]),
        ([" -1 362 250 ", "1\u00a0000", " - "], "bigint", [-1362250, 1000, None]),
        (["2.644", "1.242.123"], "bigint", [2644, 1242123]),
        (["1,234", "1,234,567"], "bigint", [1234, 1234567]),
        (["7.231,33", "986,1", "NULL"], "decimal(18,2)", [7231.33, 986.1, None]),
        (["1,234.5", "(3.75)", "(4)", ".5"], "decimal(18,2)", [1234.5, -3.75, -4, 0.5]),
        (["3,75-", "4,00-"], "decimal(18,2)", [-3.75, -4]),
        (["\u22125", "-4"], "bigint", [-5, -4]),
        (["0.1", "0.10000000000000000", "", "0e+000", "1e-300"], "double precision", [0.1, 0.1, None, 0, 1e-300]),
        (['="0301"', '="12"', "", '=""'], "text", ["0301", "12", None, ""]),
        (["0.125", "2.644"], "decimal(18,3)", [0.125, 2.644]),
        (["12345678901234567.89"], "decimal(38,2)", [Decimal("12345678901234567.89")]),
        (["0.30000000000000004", "1e-05"], "double precision", [0.30000000000000004, 1e-05]),
        (["9.5", "9.50", "12.99"], "decimal(18,2)", [9.5, 9.5, 12.99]),
        (["1.1", "1.10", "1.05"], "decimal(18,2)", [1.1, 1.1, 1.05]),
        (["1.2", "1.10", "1", "1.0"], "decimal(18,2)", [1.2, 1.1, 1, 1]),
        (["1.242.123.100", "3.742.123.900"], "bigint", [1242123100, 3742123900]),
        (["TRUE", "false"], "boolean", [True, False]),
        (["01.02.2023", "1.3.2023"], "date", [date(2023, 2, 1), date(2023, 3, 1)]),
        (["01/02/2023", "25/09/2022"], "date", [date(2023, 2, 1), date(2022, 9, 25)]),
        (["01.02.2023", "1/13/2023"], "date", [date(2023, 2, 1), date(2023, 1, 13)]),
        (["6/2/2010", "10/18/2010"], "date", [date(2010, 6, 2), date(2010, 10, 18)]),
        (["01/01/2020", "02/02/2020"], "date", [date(2020, 1, 1), date(2020, 2, 2)]),
        (["2024/1/31", "2024-02-29"], "date", [date(2024, 1, 31), date(2024, 2, 29)]),
        (
            ["17. mai 1814", "2 giugno 1946", "Jul 4, 1776"],
            "date",
            [date(1814, 5, 17), date(1946, 6, 2), date(1776, 7, 4)],
        ),
        (["5.1.2023 9:05", "06.01.2023"], "timestamp", [datetime(2023, 1, 5, 9, 5), datetime(2023, 1, 6)]),
        (["2023-01-05T10:00:00.5"], "timestamp", [datetime(2023, 1, 5, 10, 0, 0, 500000)]),
        (["2023-01-05 10:00+02:00"], "timestamptz", [datetime(2023, 1, 5, 8, tzinfo=UTC)]),
    ],
)
def test_local_notations_are_typed(texts, sql_type, values):
    assert infer_column(texts) == (sql_type, values, "")


@pytest.mark.parametrize(
    "texts",
    [
        ["1103", "0301"],
        ["TO", "NA", "None"],
        ["NA", "-"],
        ["833642930474043501", "1"],
        ["1E5", "2E3"],
        ["T", "F"],
        ["+4722334455"],
        ["1.006.01", "8.999.06"],
        ["0x10", "0x11"],
    ],
)
def test_codes_stay_as_written(texts):
    assert infer_column(texts) == ("text", texts, "")


@pytest.mark.parametrize(
    "texts, cause",
    [
        (["2.644", "12"], "--decimal"),
        (["01/02/2023", "03/04/2023"], "--date-order"),
        (["01.02.23"], "two-digit years"),
        (["13/01/2023", "01/13/2023"], "no single order"),
        (["2023-02-30"], "no single order"),
        (["1", "1.1", "1.2", "-", " 1.10"], "trailing zeros"),
        (["2.5", "2.49", "2.50"], "trailing zeros"),
        (["192.168.100.101", "10.200.001.255", "0"], "IP addresses"),
        (["1/31/2023 13:05 PM"], "no single order"),
        (["1/2/2023 3:05 PM"], "--date-order"),
        (["1,5", "2.5"], "mixes decimal points"),
        (["2023-01-05T10:00Z", "2023-01-05T10:00"], "time zone"),
        (["1", "2", "about 3"], "first in row 3"),
        (["1.1", "1.2", "1.100"], "trailing zeros"),
        (["1,1", "1,2", "1,10"], "use --decimal ,"),
        (["65", "66", "67-"], "--accounting-signs"),
        (["66", "67-", "66", "67-"], "--accounting-signs"),
        (["120", "98", "(14)"], "parentheses"),
        (["-3", "(12)", "(14)"], "parentheses"),
        (["1", "12-", "(14)"], "parentheses"),
        (["2019-", "2021-"], "trailing hyphen"),
        (["135217135789158401", "135217135789158402", "1.35217E+17"], "rounded"),
        (["7038010000010", "7,03801E+12"], "rounded"),
        (["0.5", "1e-05", "9007199254740993", "9007199254740992"], "would become equal"),
        (["0.12345678901234567891", "0.12345678901234567892"], "would become equal"),
        (["inf", "12345678901234567890.5"], "more digits"),
        (["1e+999"], "too large"),
        (["0", "1e-400"], "too small"),
        (["12 kr", "7,50 kr"], "unit"),
    ],
)
def test_an_ambiguous_column_stays_text_with_a_warning(texts, cause):
    sql_type, values, warnings = infer_column(texts)
    assert (sql_type, values) == ("text", texts)
    assert cause in warnings
    assert texts[-1] not in warnings


def test_options_resolve_ambiguity():
    assert infer_column(["2.644"], decimal=",")[1] == [2644]
    assert infer_column(["2.644"], decimal=".")[1] == [2.644]
    assert infer_column(["60.38"], decimal=",")[1] == [60.38]
    assert infer_column(["01/02/2023"], date_order="mdy")[1] == [date(2023, 1, 2)]
    assert infer_column(["01.02.23", "1.2.99"], date_order="dmy")[1] == [date(2023, 2, 1), date(1999, 2, 1)]
    assert infer_column(["23-02-01"], date_order="ymd")[1] == [date(2023, 2, 1)]


def test_accounting_signs_are_read_with_the_option_or_with_evidence_from_any_batch():
    assert infer_column(["1", "(14)", "67-", "-2"], accounting_signs=True) == ("bigint", [1, -14, -67, -2], "")
    assert infer_column(["1", "(14)"], [""], ["(15)"]) == ("bigint", [1, -14, None, -15], "")


def test_doubles_do_not_merge_across_batches():
    assert infer_column(["0.12345678901234567891"], [""], ["0.12345678901234567892"])[0] == "text"


def test_cells_that_become_null_are_counted():
    column, array = ColumnType(), to_text_array(["1", "-", "NA", " ", ""])
    column.add_array(array)
    column.infer("value", lambda: iter([array]), None, Options())
    assert (column.null_marker_count, column.blank_count) == (2, 1)


def test_codes_merge_across_batches_only_with_the_option_and_a_warning():
    assert infer_column(["1.1"], ["1.10"])[0] == "text"
    for texts, separator, values in (["1.1", "1.10"], ".", [1.1, 1.1]), (["1.100.100.100"], ",", [1100100100]):
        assert infer_column(texts)[2].endswith(f"--decimal {separator}")
        _, numbers, warnings = infer_column(texts, decimal=separator)
        assert numbers == values
        assert "--text" in warnings


@pytest.mark.parametrize(
    "time_format",
    ["%-m/%-d/%Y %-I:%M:%S %p", "%m/%d/%y %I:%M%p", "%Y-%m-%d %I:%M %p", "%b %-d, %Y, %-I:%M\u202f%p"],
)
def test_every_hour_with_am_or_pm_is_the_same_as_on_a_24_hour_clock(time_format):
    times = [datetime(2023, 1, 31, hour, 12) for hour in range(24)]
    texts = [time.strftime(time_format) for time in times]
    for variants in texts, [text.lower().replace("am", "a.m.").replace("pm", "p.m.") for text in texts]:
        assert infer_column([*variants, "", "2023-01-31 12:12"], date_order="mdy") == (
            "timestamp",
            [*times, None, times[12]],
            "",
        )


@pytest.mark.parametrize("last, sql_type", [("0301", "text"), ("1.7", "decimal(18,1)"), ("x", "text"), ("5", "bigint")])
def test_the_last_value_affects_the_type(last, sql_type):
    integers = list(map(str, range(60_000)))
    assert infer_column(integers, [*integers, last])[0] == sql_type


def test_a_date_header_over_serial_numbers_gets_a_warning():
    assert "date serials" in infer_column(["44941"], label="Fødselsdato")[2]
    assert "date serials" in infer_column(["44941.625", "44942.5"], label="Timestamp")[2]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(st.decimals(-(10**12), 10**12, places=2), min_size=1, max_size=5),
    st.sampled_from([("", "."), ("", ","), (",", "."), (".", ","), (" ", ","), ("'", ".")]),
)
def test_any_amount_round_trips_in_any_notation(amounts, separators):
    texts = [f"{amount:,.2f}".translate({ord(","): separators[0], ord("."): separators[1]}) for amount in amounts]
    assert infer_column(texts)[:2] == ("decimal(18,2)", list(map(float, amounts)))
    assert infer_column(texts, exact_decimals=True)[1] == amounts


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.text("0139-+.,/ :eE()T", max_size=10), min_size=1, max_size=3))
def test_typing_never_fails_and_never_empties_a_value_with_digits(texts):
    _, values, _ = infer_column(texts)
    assert all(value is not None for text, value in zip(texts, values, strict=True) if set(text) & set("0139"))
