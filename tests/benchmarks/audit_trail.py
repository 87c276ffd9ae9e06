"""What the audit trail costs: one entry on a decision, and exporting and verifying a long trail.

    python -m tests.benchmarks.audit_trail [--entries 1000000] [--database-url URL_OF_AN_EMPTY_DATABASE]

Exports and checks run as the real commands, so their times include start-up and their memory is the whole process's.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import django


def time_decisions(count):
    """Milliseconds for a decision, commit included, with its entry and without, in a shuffled order."""
    from raptor_review.referrals import workflow
    from tests.support.factories import make_person, make_referral

    referral, person = make_referral(), make_person()
    times = {True: [], False: []}
    for number, audited in enumerate(random.Random(0).sample([True, False] * count, 2 * count)):
        recorder = workflow.transitions.record if audited else lambda *_, **__: None
        choices = [workflow.Choice("egfr", "correct", str(30 + number % 50))]
        with patch.object(workflow.transitions, "record", recorder):
            start = time.perf_counter()
            referral = workflow.decide(referral, person, referral.version, choices)
            times[audited].append(1000 * (time.perf_counter() - start))
    return statistics.median(times[True]), statistics.median(times[False])


def lengthen_trail(entries):
    """Chain on copies of a real decision's entry, each with its own salt, with a checkpoint after every 1,000."""
    from django.db import connection, transaction

    from audit import checkpoints
    from audit.chain import Link, digest, salted
    from audit.models import Entry, Head

    last = Entry.objects.last()
    link, values = Link(*(getattr(last, name) for name in Link._fields)), last.patient_facts
    columns, places = ", ".join(f'"{name}"' for name in Link._fields), ", ".join(["%s"] * len(Link._fields))
    while link.sequence < entries:
        rows = []
        for sequence in range(link.sequence + 1, min(link.sequence + 1000, entries) + 1):
            text = salted(values)
            link = link._replace(
                sequence=sequence,
                subject=str(sequence // 20),
                previous=link.hash,
                patient_values=text,
                values_hash=digest(text.encode()),
            )
            link = link._replace(hash=digest(link.body()))
            rows.append(link)
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.executemany(f"INSERT INTO audit_entry ({columns}) VALUES ({places})", rows)
            Head.objects.update(sequence=link.sequence, hash=link.hash)
        checkpoints.take()


def time_command(label, entries, *arguments):
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "manage.py", *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"{label} failed.")
    speed, memory, cpu = entries / seconds, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime
    print(f"{label:30}{seconds:6.1f} s ({cpu:.1f} s of CPU){speed:10,.0f} entries/s{memory:6.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=1_000_000)
    parser.add_argument("--decisions", type=int, default=300)
    parser.add_argument("--database-url", default="")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(
            RAPTOR_DATA_DIR=folder,
            RAPTOR_DATABASE_URL=options.database_url,
            DJANGO_SETTINGS_MODULE="raptor_review.settings",
        )
        subprocess.run([sys.executable, "manage.py", "migrate", "--verbosity=0"], check=True)
        django.setup()
        time_decisions(5)
        lengthen_trail(options.entries)
        file = Path(folder) / "trail.jsonl"
        time_command("verify the database", options.entries, "audit_verify")
        for label, flags in (("", []), (", with values", ["--patient-values"])):
            time_command(f"export{label}", options.entries, "audit_export", file, *flags)
            time_command(f"verify the file{label}", options.entries, "audit_verify", file)
        audited, bare = time_decisions(options.decisions)
        print(f"a decision takes {audited:.2f} ms, of which its entry adds {audited - bare:.2f} ms (medians)")


if __name__ == "__main__":
    main()
