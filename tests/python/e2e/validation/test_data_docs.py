"""Data Docs in a browser."""

import pytest

from support.browser import open_page, start_chromium
from support.validation import add_csv, list_failures, make_sales_csv


@pytest.mark.long
def test_data_docs_show_a_failure_with_no_outside_request(duckdb_warehouse):
    add_csv(duckdb_warehouse, make_sales_csv(40))
    add_csv(duckdb_warehouse, make_sales_csv(20))
    assert list_failures(duckdb_warehouse) == [("volume", "rows")]
    site = duckdb_warehouse.home.validation_path / "data_docs"
    with start_chromium() as browser, open_page(browser, site.as_uri(), width=390) as page:
        page.goto((site / "index.html").as_uri())
        assert "failed" in page.locator("tr", has_text="main.sales").inner_text()
        page.get_by_role("link", name="main.sales").click()
        assert "volume: rows" in page.locator("#section-2").inner_text()
        assert page.locator("#section-2 .text-danger").first.is_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 390
