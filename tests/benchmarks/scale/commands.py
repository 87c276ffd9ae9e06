"""The CPU time and peak memory of each command that works on a site, at three sizes. It needs GNU time."""

import shutil
import tempfile
from pathlib import Path

from tests.support.programs import need
from tests.support.site import Site

WORKED_ON, ENTRIES = 200, 1_000_000
# The large site's referrals are copies with no entries of their own, which is all that this would report.
NOT_ON_COPIES = "audit_integrity"
COMMANDS = (
    "migrate",
    "check --database default",
    "adduser ada --role admin --token",
    "resetuser ada",
    "audit_protect",
    "audit_verify",
    "audit_export trail.jsonl",
    "audit_verify trail.jsonl",
    "audit_export trail.csv --csv",
    NOT_ON_COPIES,
    "export_training labels --purpose Benchmark --labels-only",
    "backup backup",
    "restore backup",
)


def measure(folder):
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        new, small, large = (Site(Path(scratch, name)) for name in ("new", "small", "large"))
        shutil.copytree(folder / "site-on-SQLite" / "data", large.folder / "data")
        for site in (new, small, large):
            site.run("migrate")
        small.call(sign_off_some, WORKED_ON)
        large.call(add_entries, ENTRIES)
        print(f"| Command | A new site | {WORKED_ON} referrals | The large site |\n|---|---|---|---|")
        for command in COMMANDS:
            sites = (new, small) if command == NOT_ON_COPIES else (new, small, large)
            print(f"| `{command}` |", *(f"{_cost(site, command)} |" for site in sites), flush=True)


def _cost(site, command) -> str:
    timed = Site(site.folder, [need("time"), "--format=%U %S %M", *site.command])
    if command.startswith("restore"):
        timed.env["RAPTOR_DATA_DIR"] = str(site.folder / "restored")
    user, system, kilobytes = map(float, timed.run(*command.split()).stderr.split()[-3:])
    return f"{user + system:.1f} s, {kilobytes / 1024:.0f} MB"


def sign_off_some(count):
    from tests.support.factories import make_referral, make_user

    reviewer = make_user()
    for _ in range(count):
        make_referral("verified", by=reviewer)


def add_entries(count):
    from tests.benchmarks.audit_trail import lengthen_trail, time_decisions

    time_decisions(1)
    lengthen_trail(count)
