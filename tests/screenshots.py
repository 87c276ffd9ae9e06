"""Make the screenshots in docs/images from the demo's invented referrals: python -m tests.screenshots"""

import re
import tempfile
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.support.browser import QUIET, sign_in
from tests.support.programs import need
from tests.support.review_screen import Screen
from tests.support.servers import wait_for
from tests.support.site import Site

IMAGES = Path(__file__).parents[1] / "docs" / "images"
SAMPLE = "1-handwritten-scan.pdf"
PAINT_MS = 1500
# For each role, the picture's name and the link in the menu that leads to it.
MENU_PAGES = {
    "lead": {"dashboard": "Dashboard"},
    "data": {"models": "Models"},
    "admin": {"auto-accept": "Auto-accept", "referral-types": "Types"},
}


def capture(page, name):
    page.wait_for_timeout(PAINT_MS)
    page.screenshot(path=IMAGES / f"{name}.png")


def signed_in_as(role, browser, site):
    password = wait_for(lambda: re.search(rf"^  {role} +(\S+)", site.log.read_text(), re.M), "the password")[1]
    page = browser.new_page(viewport={"width": 1440, "height": 860}, device_scale_factor=1.25, locale="en-GB")
    page.set_default_timeout(120_000)
    sign_in(page, site.address, role, password)
    return page


def capture_a_review(page, address):
    expect(page.get_by_text("Being read")).to_have_count(0, timeout=900_000)
    if page.get_by_text("Could not be read").count():
        raise SystemExit("The engine failed on a sample.")
    page.locator("#next").blur()
    capture(page, "queue")

    for path in page.locator(".queue tbody a").evaluate_all("links => links.map((a) => a.href)"):
        page.goto(path)
        if page.get_by_role("link", name=SAMPLE).count():
            break
    else:
        raise SystemExit(f"{SAMPLE} is not on the queue's first page.")
    Screen(page, address).ready()
    capture(page, "review")


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        Site(Path(folder), FIRST_CHECKS=0).serving("demo") as site,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=need("chromium"), args=QUIET)
        capture_a_review(signed_in_as("clinician", browser, site), site.address)
        for role, pictures in MENU_PAGES.items():
            page = signed_in_as(role, browser, site)
            for name, link in pictures.items():
                page.get_by_label("Main").get_by_role("link", name=link, exact=True).click()
                capture(page, name)
            page.close()


if __name__ == "__main__":
    main()
