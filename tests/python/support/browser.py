"""Headless Chromium that records errors, and aborts every request except to the page under test."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from support.needs import require_available

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def start_chromium():
    program = require_available(shutil.which("chromium") or shutil.which("chromium-browser"), "chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@contextmanager
def open_page(browser, url, width=1280):
    """Yields the page, and then fails if it logged an error or requested anything that is not under `url`."""
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.set_default_timeout(45_000)
    errors, external_urls = [], []

    def route_request(route):
        if route.request.url.startswith(url):
            route.continue_()
        else:
            external_urls.append(route.request.url)
            route.abort()

    page.route("**/*", route_request)
    # What the Content-Security-Policy blocks is logged as an error too.
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    try:
        page.goto(url)
        yield page
    finally:
        page.close()
    assert not errors and not external_urls, (errors, external_urls)
