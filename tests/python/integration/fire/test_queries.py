"""`get_fire_data` and `fire data`."""

import pytest

from wholesum.common.errors import WholesumError


@pytest.fixture
def warehouse(published_cases):
    return published_cases.warehouse


def get_figures(warehouse, arguments):
    rows = warehouse.run("fire", "data", "bris", *arguments.split(), "--json").json["rows"]
    return [(row["period"], row["value"], row["is_partial"]) for row in rows]


def get_values(warehouse, dim_code, arguments=""):
    query = f"select value from fire_data.get_fire_data('bris', '{dim_code}', 'missions'{arguments}) order by 1"
    return [value for value, in warehouse.fetch_all(query)]


def test_periods_add_up_days_and_mark_those_that_are_partial(warehouse):
    weeks = get_figures(warehouse, "mission_type --per week")
    assert [week for week in weeks if week[1:] != (7, False)] == [("2020-W01", 5, True), ("2021-W52", 5, True)]
    assert ("2020-W53", 7, False) in weeks
    assert get_figures(warehouse, "mission_type --per month --from 2020-01-30 --to 2020-02-29") == [
        ("2020-01", 2, True),
        ("2020-02", 29, False),
    ]
    assert get_figures(warehouse, "mission_type --per quarter --from 2021")[-1] == ("2021-Q4", 92, False)
    assert get_figures(warehouse, "mission_type --per day --to 2020-01-01") == [("2020-01-01", 1, False)]
    assert get_figures(warehouse, "mission_type") == [("2020", 366, False), ("2021", 365, False)]
    lines = warehouse.run("fire", "data", "bris", "mission_type", "--csv").stdout.splitlines()
    assert lines[1].startswith("2020,2020-01-01")


def test_years_come_from_fact_yearly_and_not_from_the_days(warehouse):
    assert get_figures(warehouse, "fuel --filter bris.region.1103") == [("2020", 2, False)]
    assert get_figures(warehouse, "fuel --filter bris.region.1103 --per month") == [("2020-03", 1, False)]


def test_an_omitted_axis_takes_its_all_filter_or_its_only_filter(warehouse):
    assert get_values(warehouse, "fuel") == [5, 25, 70]
    assert get_figures(warehouse, "discovery") == [("2020", 3, True)]
    with pytest.raises(WholesumError, match="Several filters are loaded"):
        get_values(warehouse, "vehicle_situation")


def test_filters_are_never_added_to_each_other(warehouse):
    assert get_values(warehouse, "vehicle_situation", ", region := 'bris.region.0301, bris.region.4614'") == [2, 2]
    for arguments, message in {
        "region := 'bris.region.all,bris.region.0301'": "together with its parts",
        "region := 'bris.region.03,bris.region.0301'": "two levels",
        "region := 'bris.industry.all'": "is a region filter of bris",
        "per := 'decade'": "per must be",
    }.items():
        with pytest.raises(WholesumError, match=message):
            get_values(warehouse, "fuel", f", {arguments}")


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("ssb municipality callouts --per month", "The source ssb has whole years only"),
        ("bris ignition_source missions --per day", "The dimension ignition_source has whole years only"),
        ("bris fuel response_time --per week", "may not be added over time"),
        ("bris colour missions", "bris has no dimension colour"),
        ("bris fuel litres", "bris has no measure litres"),
        ("ssb municipality", "several measures"),
        ("bris fuel missions --filter x", "no filter x"),
    ],
)
def test_invalid_arguments_are_rejected_by_name(warehouse, arguments, message):
    assert message in warehouse.run("fire", "data", *arguments.split(), status=1).stderr
