"""What a real site has used."""

from contextlib import suppress

import psutil

from tests.support.servers import wait_for

# Checking every field of a new site's first referrals is not its everyday work.
SETTLED = {"FIRST_CHECKS": 0, "SPOT_CHECK_PERCENT": 0}


def cpu_seconds(processes) -> float:
    """With that of their children that have ended."""
    total = 0.0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def wait_until_ready(site, api):
    wait_for(lambda: api.get(f"{site.address}/readyz").is_success, "the workers", 300)


def unread(api) -> int:
    return len(api.get("referrals/?status=extracting").raise_for_status().json()["results"])


def send(api, data: bytes) -> int:
    reply = api.post("referrals/", files={"file": data})
    assert reply.status_code == 201, reply.text
    return reply.json()["id"]
