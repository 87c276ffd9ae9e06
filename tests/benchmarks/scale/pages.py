"""The CPU time of every page and API route that takes a GET, on the full SQLite database."""

import time

from tests.support.site import Site

SLOWEST = 12


def measure(folder):
    timed = Site(folder / "site-on-SQLite").call(time_each)
    print(f"{len(timed)} routes. The slowest, in ms of CPU:")
    for address in sorted(timed, key=timed.get, reverse=True)[:SLOWEST]:
        print(f"{1000 * timed[address]:6.0f}  {address}")


def time_each():
    from raptor_review.database import migrate
    from raptor_review.referrals.models import Referral, Status
    from tests.support.routes import get_everything

    migrate()
    timed, referral = {}, Referral.objects.filter(status=Status.VERIFIED).earliest("id")
    for address, client, reply in get_everything(referral.pk):
        if reply.status_code == 200:
            started = time.process_time()
            client.get(address).getvalue()
            timed[address] = time.process_time() - started
    return timed
