"""The review screen and the queue, beside Label Studio on the same work.

    python -m tests.benchmarks.review_screen --peer label_studio.py [--peer-venv VENV] [--keep-peer FILE]
                                             [--referrals 2000] [--waiting N] [--repeats 5]

Ours is a real `raptor serve` on SQLite. It is timed with the peer script's own page image, browser set-up and clock.
Without `--peer-venv` only ours is timed. `--keep-peer` saves the peer's output, which also has its export time.
"""

import argparse
import json
import os
import runpy
import secrets
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import django
import httpx
from playwright.sync_api import sync_playwright

from tests.support.browser import sign_in
from tests.support.site import PASSWORD, Site

# Ready for keys, with the scan, all 40 boxes and the first crop drawn.
DRAWN = """previous => location.pathname !== previous && document.body?.dataset.ready
  && document.querySelector('.sheet img').complete && document.querySelector('.sheet img').naturalWidth === 1654
  && document.querySelectorAll('svg [data-field]').length === 40
  && document.querySelector('.row canvas').hasAttribute('width')"""
LISTED = "() => document.querySelectorAll('.queue tbody tr').length >= 10"
FIGURES = {
    "open_cold": ("open, cold, until scan and boxes show", 8),
    "submit_to_next": ("submit until the next one shows", 5),
    "task_list": ("the list", 8),
    "api_create_annotation": ("saving one decision", 3),
}
# The workers start after the web server does, and must not be starting while it is timed.
SETTLE_SECONDS = 15


def fill(site, count, waiting, jpeg):
    """Returns the waiting referrals' ids, and the id of the person who will review them."""
    site.run("migrate")
    os.environ.update(site.env, DJANGO_SETTINGS_MODULE="raptor_review.settings")
    django.setup()
    from raptor_review.referrals.models import Page, Referral, Status
    from tests.support import bulk, factories

    bulk.fill(count, waiting=waiting)
    # The copies share their page image.
    Path(Page.objects.last().image.path).write_bytes(jpeg)
    queued = Referral.objects.filter(status=Status.NEEDS_REVIEW).order_by("deadline")
    return list(queued.values_list("pk", flat=True)), factories.make_user(username="reviewer", password=PASSWORD).pk


def browse(peer, address, first, repeats, ms):
    """Returns the browser's cookies, and the bytes of JS and CSS that the review screen takes."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=peer["ARGS"])
        page, _ = peer["new_page"](browser, address)
        sign_in(page, address, "reviewer", PASSWORD)
        cookies = page.context.cookies()
        for _ in range(repeats):
            page.context.close()
            page, received = peer["new_page"](browser, address, cookies)
            for name, path, drawn in (("open_cold", f"referrals/{first}", DRAWN), ("task_list", "queue", LISTED)):
                page.goto("about:blank")
                with peer["timed"](ms, name):
                    page.goto(f"{address}/{path}/", wait_until="commit")
                    page.wait_for_function(drawn)
                page.wait_for_timeout(1000)
                if name == "open_cold":
                    weight = received["Script"] + received["Stylesheet"]
        page.click("#next")
        for _ in range(repeats):
            previous = page.wait_for_function(f"() => ({DRAWN})() && location.pathname").json_value()
            page.wait_for_timeout(500)
            for key in ("Enter", "Enter", "i"):
                page.keyboard.press(key)
            page.wait_for_timeout(1500)
            with peer["timed"](ms, "submit_to_next"):
                page.keyboard.press("Enter")
                page.wait_for_function(DRAWN, arg=previous)
    return {cookie["name"]: cookie["value"] for cookie in cookies}, weight


def save_decisions(peer, address, cookies, referral, user, repeats, ms):
    headers = {"X-CSRFToken": cookies["csrftoken"], "Connection": "close"}
    with httpx.Client(base_url=f"{address}/referrals/{referral}/", cookies=cookies, trust_env=False) as client:
        version = client.post("pulse/", json={"active": False}, headers=headers).json()["version"]
        for step in range(4 * repeats):
            decision = {"key": "haemoglobin", "action": "correct", "text": str(90 + step % 50)}
            body = {"user": user, "version": version + step, "token": secrets.token_hex(16), "decisions": [decision]}
            with peer["timed"](ms, "api_create_annotation"):
                client.post("save/", json=body, headers=headers).raise_for_status()


def run_peer(options):
    sizes = [f"--tasks={options.referrals}", f"--repeats={options.repeats}"]
    command = [sys.executable, options.peer, f"--venv={options.peer_venv}", *sizes]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    if options.keep_peer:
        options.keep_peer.write_bytes(printed)
    return json.loads(printed)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peer", required=True, help="the script that times Label Studio")
    parser.add_argument("--peer-venv", help="where Label Studio is installed")
    parser.add_argument("--keep-peer", type=Path)
    parser.add_argument("--referrals", type=int, default=2000)
    parser.add_argument("--waiting", type=int, help="how many wait for review; all of them unless given")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    peer, ms = runpy.run_path(options.peer), {}
    with tempfile.TemporaryDirectory() as folder:
        site = Site(Path(folder), WEB_WORKERS=2)
        waiting, user = fill(site, options.referrals, options.waiting, peer["form"]()[0])
        with site.serving():
            time.sleep(SETTLE_SECONDS)
            cookies, weight = browse(peer, site.address, waiting[0], options.repeats, ms)
            save_decisions(peer, site.address, cookies, waiting[-1], user, options.repeats, ms)

    theirs = options.peer_venv and run_peer(options)
    print(f"{options.referrals:,} referrals, {len(waiting):,} waiting; medians; load {os.getloadavg()[0]:.1f}")
    for name, (words, target) in FIGURES.items():
        ours = statistics.median(ms[name])
        print(f"{words}: {ours:.0f} ms", end="" if theirs else "\n")
        if theirs:
            other = theirs["ms"][name]["median"]
            print(f"; Label Studio {other:,} ms, {other / ours:.1f} times as long (target {target})")
    beside = f"; Label Studio {sum(theirs['js_css_bytes']['open_cold'].values()) / 1000:,.0f} KB" if theirs else ""
    print(f"JS and CSS: {weight / 1000:.0f} KB (target 250){beside}")


if __name__ == "__main__":
    main()
