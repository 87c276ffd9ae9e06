"""Make the review screenshots in docs/images from the demo's invented referrals: python -m tests.screenshots"""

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
PAINT_MS = 1000


def capture(page, name):
    page.wait_for_timeout(PAINT_MS)
    page.screenshot(path=IMAGES / name)


def main():
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder)).serving("demo") as site:
        password = wait_for(lambda: re.search(r"^  clinician +(\S+)", site.log.read_text(), re.M), "the password")[1]
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=need("chromium"), args=QUIET)
            page = browser.new_page(viewport={"width": 1440, "height": 860}, device_scale_factor=1.25)
            sign_in(page, site.address, "clinician", password)
            expect(page.get_by_text("Being read")).to_have_count(0, timeout=900_000)
            if page.get_by_text("Could not be read").count():
                raise SystemExit("The engine failed on a sample.")
            page.locator("#next").blur()
            capture(page, "queue.png")

            screen = Screen(page, site.address)
            for path in page.locator(".queue tbody a").evaluate_all("links => links.map((a) => a.href)"):
                page.goto(path)
                if page.get_by_role("link", name=SAMPLE).count():
                    break
            else:
                raise SystemExit(f"{SAMPLE} is not on the queue's first page.")
            screen.ready()
            capture(page, "review.png")


if __name__ == "__main__":
    main()
