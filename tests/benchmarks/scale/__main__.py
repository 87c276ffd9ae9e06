"""How much one machine can do, and what a larger site would need.

    python -m tests.benchmarks.scale prepare DIR    the forms, and 100,000 referrals on each database (about 12 GB)
    python -m tests.benchmarks.scale run DIR        reading, then reviewing, then the sizing table
    python -m tests.benchmarks.scale pages DIR      the slowest pages and API routes
    python -m tests.benchmarks.scale commands DIR   each command that works on a site
    python -m tests.benchmarks.scale memory         each process's memory over 500 referrals

`run` needs two cores with nothing else on them, and can be repeated on the same DIR.
"""

import argparse
from pathlib import Path

from tests.benchmarks.scale import commands, memory, pages, reading, reviewing, sizing


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=["prepare", "run", "pages", "commands", "memory"])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--forms", type=int, default=20, help="for prepare")
    parser.add_argument("--referrals", type=int, help="for prepare and memory")
    parser.add_argument("--reviewers", type=int, default=50, help="for prepare")
    parser.add_argument("--seconds", type=int, default=60, help="how long the reviewers work")
    options = parser.parse_args()
    if options.part == "memory":
        memory.measure(options.referrals or 500)
        return
    if not options.folder:
        parser.error("name the folder")
    folder = options.folder.resolve()
    if options.part == "prepare":
        reading.prepare(folder / "forms", options.forms)
        for set_up in reviewing.SET_UPS:
            reviewing.prepare(folder, set_up, options.referrals or 100_000, options.reviewers)
        return
    if options.part == "pages":
        pages.measure(folder)
        return
    if options.part == "commands":
        commands.measure(folder)
        return
    forms = reading.forms_in(folder / "forms")
    read = reading.measure(forms)
    reviewed = {set_up: reviewing.measure(folder, set_up, forms, options.seconds) for set_up in reviewing.SET_UPS}
    sizing.show(read, reviewed["PostgreSQL"])


main()
