"""Calculated from the measured costs of one referral. None of these sites has been run."""

from math import ceil

SITES = {"Hospital": 100, "Region": 2000, "Country": 10_000}
BUSIEST_HOUR = 0.2
MOST_BUSY = 0.6
REVIEW_SECONDS = 60
# A referral's arrival, reading, claim and viewing append to the trail too.
OTHER_APPENDS = 6


def show(reading, reviewing):
    # Appends to the trail take turns. Charging each a whole save's time overstates that.
    in_turn = (reviewing.saves_each + OTHER_APPENDS) * reviewing.save_seconds
    columns = {}
    for name, a_day in SITES.items():
        a_second = a_day * BUSIEST_HOUR / 3600
        cores = {"reading": a_second * reading.core_seconds_each, "web": a_second * reviewing.core_seconds_each}
        columns[name] = {
            "Referrals a day": f"{a_day:,}",
            "Cores busy reading, in the busiest hour": f"{cores['reading']:.2f}",
            "Reading workers, a core and 1 GB each": max(2, ceil(cores["reading"] / MOST_BUSY)),
            "Cores busy in the web server and database": f"{cores['web']:.2f}",
            "Share of the time that the trail is locked, at most": f"{a_second * in_turn:.1%}",
            "Reviewers at once": ceil(a_second * REVIEW_SECONDS / MOST_BUSY),
            "Storage a year": f"{a_day * 365 * reading.megabytes_each / 1000:,.0f} GB",
        }
    print(f"\nCalculated, with {BUSIEST_HOUR:.0%} of a day's referrals in its busiest hour:\n")
    print("| |", " | ".join(SITES), "|\n" + "|---" * (len(SITES) + 1) + "|")
    for row in columns["Hospital"]:
        print(f"| {row} |", " | ".join(str(column[row]) for column in columns.values()), "|")

    costs = {
        "reading, on two cores": reading.core_seconds_each / 2,
        "the web server and database, on two cores": reviewing.core_seconds_each / 2,
        "the trail's lock, on any number": in_turn,
    }
    print("\nThe first bottleneck, and the next, with the referrals a day at which each is full in the busiest hour:")
    for name, seconds in sorted(costs.items(), key=lambda cost: -cost[1]):
        print(f"  {name}: {round(3600 / seconds / BUSIEST_HOUR, -2):,.0f}")
