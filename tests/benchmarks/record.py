"""The workflow and the REST API on a large record.

    python -m tests.benchmarks.record [--referrals 100000] [--database-url URL_OF_AN_EMPTY_DATABASE]

API calls go through all of Django and a real token, but not the network. Each time includes its commit.
"""

import argparse
import os
import statistics
import tempfile
import time

import django

ROUNDS = 30


def report(name, action):
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    with CaptureQueriesContext(connection) as captured:
        action()
    queries, walls, cpus = len(captured), [], []
    for _ in range(ROUNDS):
        wall, cpu = time.perf_counter(), time.process_time()
        action()
        walls.append(1000 * (time.perf_counter() - wall))
        cpus.append(1000 * (time.process_time() - cpu))
    print(f"{name:<28}{statistics.median(walls):>9.1f}{statistics.median(cpus):>9.1f}{queries:>9}")


def measure(count):
    from django.test import Client

    from raptor_review.accounts.people import issue_token
    from raptor_review.referrals import workflow
    from raptor_review.referrals.duplicates import possible_duplicates
    from raptor_review.referrals.models import Action
    from tests.support.bulk import fill
    from tests.support.factories import make_person, sign_off

    fill(count, waiting=max(count // 50, 2 * ROUNDS + 4))
    person, other = make_person(), make_person()
    client = Client(headers={"Authorization": f"Bearer {issue_token(person.user, person.actor)}", "Host": "localhost"})
    held = workflow.take_next(person)

    def save():
        choices = [workflow.Choice("egfr", Action.CORRECT, str(30 + held.version % 50))]
        held.version = workflow.decide(held, person, held.version, choices).version

    def call(address, **body):
        url = f"/api/v1/referrals/{address}"
        reply = client.post(url, body, "application/json") if body else client.get(url)
        assert reply.status_code == 200, reply.content

    print(f"{f'{count:,} referrals':<28}{'ms':>9}{'CPU ms':>9}{'queries':>9}")
    report("save one decision", save)
    report("next, then release", lambda: workflow.release(workflow.take_next(other), other))
    report("next, confirm 6, sign off", lambda: sign_off(workflow.take_next(other), other))
    report("possible duplicates", lambda: list(possible_duplicates(held)))
    report("API: one referral", lambda: call(f"{held.pk}/"))
    report("API: 50 that are waiting", lambda: call("?status=needs_review"))
    report("API: 50 that are overdue", lambda: call("?overdue=true"))
    report("API: search by name", lambda: call("search/", patient="no such name"))
    report("API: search by number", lambda: call("search/", patient=held.patient_id))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--referrals", type=int, default=100_000)
    parser.add_argument("--database-url", default="")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(
            DJANGO_SETTINGS_MODULE="raptor_review.settings",
            RAPTOR_DATA_DIR=folder,
            RAPTOR_DATABASE_URL=options.database_url,
        )
        django.setup()
        from django.core.management import call_command

        call_command("migrate", verbosity=0)
        measure(options.referrals)
