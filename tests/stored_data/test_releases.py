"""What each release stored still opens in this one."""

import json
import tarfile
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.stored_data import inside
from tests.support.site import Site

SAMPLES = sorted(Path(__file__).parent.glob("*.tar.xz"))
MUST_OPEN = (
    "/queue/",
    "/dashboard/",
    "/attention/1/",
    "/referrals/1/pages/1/",
    "/referrals/1/pages/1/targets/",
    "/api/v1/referrals/1/fhir/",
    "/training/1/download/",
)


def test_this_release_has_a_sample():
    assert f"{version('raptor-review')}.tar.xz" in [sample.name for sample in SAMPLES]


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_it_restores_verifies_opens_and_can_be_worked_on(sample, tmp_path):
    with tarfile.open(sample) as archive:
        archive.extractall(tmp_path, filter="data")
    site, stored = Site(tmp_path, DATABASE_URL="", REDIS_URL=""), json.loads((tmp_path / "contents.json").read_text())
    site.run("restore", "backup")
    found = site.call(inside.open_and_carry_on)
    assert found["contents"] == stored
    must_open = [*MUST_OPEN, *(f"{at}/referrals/{one}/" for one in stored for at in ("", "/api/v1", "/audit"))]
    assert {address: found["statuses"][address] for address in must_open} == dict.fromkeys(must_open, 200)
