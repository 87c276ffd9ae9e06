import pytest

from audit.models import Entry
from tests.support.factories import make_user

BACKGROUND = {"X-Background": "1"}


@pytest.fixture(autouse=True)
def signed_in(client, db):
    client.force_login(make_user("admin"))


@pytest.mark.parametrize(("address", "refusal"), [("/accounts/me/", 302), ("/api/v1/audit/", 401)])
def test_a_sign_in_ends_after_fifteen_idle_minutes(client, wait, address, refusal):
    for _ in range(2):
        wait(minutes=14)
        assert client.get(address).status_code == 200
    wait(minutes=15, seconds=1)
    assert client.get(address).status_code == refusal
    assert Entry.objects.filter(action="account.timed_out").count() == 1


def test_polling_is_not_activity(client, wait):
    wait(minutes=14)
    assert client.get("/accounts/time-left/", headers=BACKGROUND).json()["idle"] <= 60
    wait(minutes=2)
    assert client.get("/accounts/me/", headers=BACKGROUND | {"HX-Request": "true"}).status_code == 401


def test_a_sign_in_ends_after_twelve_hours_however_busy(client, wait):
    for _ in range(51):
        wait(minutes=14)
        assert client.get("/accounts/time-left/").status_code == 200
    wait(minutes=7)
    assert client.get("/accounts/time-left/").status_code == 302


def test_a_script_is_told_it_is_signed_out_and_a_page_is_brought_back_afterwards(client, wait):
    wait(minutes=16)
    assert "signed out" in client.get("/people/", headers={"Sec-Fetch-Mode": "cors"}).json()["detail"]
    assert client.get("/people/").url == "/accounts/login/?next=/people/"
