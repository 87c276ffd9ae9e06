"""Reviewers at a human pace on a full database, while the reading workers are never idle."""

import json
import random
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import cycle

import psutil

from tests.benchmarks.scale import meter
from tests.support.reviewer import Reviewer, add_reviewers
from tests.support.servers import PostgreSQL, Redis
from tests.support.site import Site

SET_UPS = ("SQLite", "PostgreSQL")
# Between one decision and the next. A referral needs about seven, so it takes about half a minute.
THINKING_SECONDS = (2, 6)
PULSE_SECONDS = 15
BACKLOG = 6


@dataclass(frozen=True)
class Reviewing:
    core_seconds_each: float
    saves_each: float
    save_seconds: float


class TimeIsUp(Exception):
    pass


class AtAHumanPace(Reviewer):
    def ask(self, request):
        """Whatever would have to be sent again is an error here."""
        reply = request()
        assert reply.status_code < 400, f"{reply.status_code} from {reply.url.path}"
        return reply

    def work(self, over: threading.Event) -> int:
        """Returns how many referrals it signed off."""
        chance, signed_off, pulsed = random.Random(self.user_id), 0, time.monotonic()

        def think():
            nonlocal pulsed
            if over.wait(chance.uniform(*THINKING_SECONDS)):
                raise TimeIsUp
            if time.monotonic() - pulsed > PULSE_SECONDS:
                pulsed = time.monotonic()
                self.ask(lambda: self.post(f"/referrals/{referral}/pulse/", json={"active": True}))

        with suppress(TimeIsUp):
            over.wait(chance.uniform(0, 10))
            self.ask(lambda: self.web.get("/queue/"))
            referral = self.take_next()
            while True:
                for part in ("", "pages/1/", "pages/1/targets/"):
                    self.ask(lambda part=part, referral=referral: self.web.get(f"/referrals/{referral}/{part}"))
                referral, signed_off = self.review(referral, think), signed_off + 1
        return signed_off


def fill(count):
    from raptor_review.referrals.models import Referral
    from tests.benchmarks.outputs import tally_quickly
    from tests.support import bulk

    if not Referral.objects.exists():
        bulk.fill(count, waiting=min(count, 2000))
    tally_quickly()


@contextmanager
def _site(folder, set_up):
    """Yields the site, and the function that lists its database's processes."""
    with ExitStack() as running:
        servers, processes = {}, list
        if set_up == "PostgreSQL":
            (folder / "postgresql").mkdir(exist_ok=True)
            database = running.enter_context(PostgreSQL(folder / "postgresql", durable=True))
            servers = {"DATABASE_URL": database.url, "REDIS_URL": running.enter_context(Redis()).url}
            main = psutil.Process(int((folder / "postgresql/data/postmaster.pid").read_text().split()[0]))

            def processes():
                return [main, *main.children()]

        yield Site(folder / f"site-on-{set_up}", WEB_WORKERS=2, **meter.SETTLED, **servers), processes


def prepare(folder, set_up, referrals, reviewers):
    """If it is cut off, it carries on when run again."""
    with _site(folder, set_up) as (site, _):
        if (site.folder / "prepared.json").exists():
            return
        token = site.add_person(f"sender-{time.time_ns()}", "lead").headers["Authorization"].split()[1]
        site.call(fill, referrals)
        kept = {"token": token, "people": site.call(add_reviewers, reviewers), "referrals": referrals}
        (site.folder / "prepared.json").write_text(json.dumps(kept))
    print(f"{referrals:,} referrals are on {set_up}", flush=True)


def measure(folder, set_up, forms, seconds) -> Reviewing:
    with _site(folder, set_up) as (site, database), site.serving(quietly=True):
        kept = json.loads((site.folder / "prepared.json").read_text())
        api, over = site.api(kept["token"]), threading.Event()
        with ThreadPoolExecutor(2) as pool:
            people = list(pool.map(lambda person: AtAHumanPace(site.address, *person), kept["people"].items()))
        meter.wait_until_ready(site, api)

        def used():
            return meter.cpu_seconds([*site.processes("gunicorn"), *database()])

        with ThreadPoolExecutor(len(people)) as pool:
            before, end, sent, waiting = used(), time.monotonic() + seconds, 0, cycle(forms)
            working = [pool.submit(person.work, over) for person in people]
            try:
                while time.monotonic() < end:
                    for _ in range(BACKLOG - meter.unread(api)):
                        # Other bytes each time, or it would be taken for a resend.
                        meter.send(api, next(waiting).read_bytes() + random.randbytes(8).hex().encode())
                        sent += 1
                    time.sleep(2)
            finally:
                over.set()
        spent, read = used() - before, sent - meter.unread(api)

    errors = [repr(one.exception()) for one in working if one.exception()]
    signed_off = sum(one.result() for one in working if not one.exception())
    saves = sorted(took for person in people for took in person.save_seconds)
    median, worst = statistics.median(saves), statistics.quantiles(saves, n=20)[-1]
    print(
        f"{set_up}, {kept['referrals']:,} referrals, {len(people)} reviewers for {seconds} s: {len(errors)} errors, "
        f"{len(saves)} saves, {signed_off} sign-offs, {read} referrals read meanwhile.\n"
        f"  A save: median {1000 * median:.0f} ms, 95th percentile {1000 * worst:.0f}, worst {1000 * saves[-1]:.0f}. "
        f"The web server and database used {spent:.1f} s of CPU.",
        *errors,
        flush=True,
    )
    # Work on the referrals that were still open at the end is charged to those that were finished.
    finished = max(signed_off, 1)
    return Reviewing(spent / finished, len(saves) / finished, median)
