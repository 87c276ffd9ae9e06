"""Chromium, through Playwright. `page` is a fresh signed-out tab, and `new_page()` gives another person's."""

import pytest

from tests.support.programs import need

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
WCAG_22_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
PATIENCE_MS = 30_000


@pytest.fixture(scope="session")
def browser():
    program = need("chromium")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def new_page(browser):
    """The test fails if a page that it opened threw an error or broke the content security policy."""
    contexts, errors = [], []

    def note_policy(message):
        if "Content Security Policy" in message.text:
            errors.append(message.text)

    def open_tab(**options):
        defaults = {"viewport": {"width": 1280, "height": 720}, "locale": "en-GB", "timezone_id": "Europe/London"}
        contexts.append(browser.new_context(**defaults | options))
        tab = contexts[-1].new_page()
        tab.set_default_timeout(PATIENCE_MS)
        tab.on("pageerror", lambda error: errors.append(str(error)))
        tab.on("console", note_policy)
        return tab

    yield open_tab
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture
def page(new_page):
    return new_page()


def sign_in(page, address, username, password):
    page.goto(f"{address}/accounts/login/")
    page.fill("[name=username]", username)
    page.fill("[name=password]", password)
    page.press("[name=password]", "Enter")
    page.wait_for_url(lambda url: "/accounts/login/" not in url)


def assert_accessible(page):
    from axe_playwright_python.sync_playwright import Axe

    results = Axe().run(page, options={"runOnly": WCAG_22_AA, "resultTypes": ["violations"]})
    assert results.violations_count == 0, results.generate_report()
