from collections import Counter

import pytest

from wholesum.report.page import fire, fire_series


def test_withheld_and_unfetched_years_are_breaks_not_zeros():
    lines = {"Oslo\0a": {(2018, 0): (5.0, False), (2019, 0): (None, False), (2022, 0): (7.0, True)}}
    for source, absent in ("ssb", None), ("bris", 0):
        series = {"source_id": source, "grain": "year", "unit": "fires"}
        [line] = fire_series._build_series_figure(series, lines, {2018, 2019, 2021, 2022})["data"]
        assert line["y"] == [5, None, None, absent, 7] and line["marker"]["symbol"][-2:] == ["circle", "circle-open"]


@pytest.mark.parametrize("status, expected", [("reconciled", "partly fetched"), ("short", "short")])
def test_coverage_cell_takes_the_worst_of_its_filters(status, expected):
    assert list(fire.COVERAGE_COLORS)[fire._get_cell_level(Counter({status: 1, "missing": 3}))] == expected
