"""A clinician at a real site, making the requests that the review screen makes."""

import re
import time
import uuid
from contextlib import suppress

import httpx

from extraction.schema import load_schema
from tests.support.servers import wait_for
from tests.support.site import PASSWORD

IDENTITY = [field.key for field in load_schema().fields if field.identity]


def add_reviewers(count: int) -> dict[str, int]:
    """For `Site.call`. Returns their usernames and ids."""
    from tests.support.factories import make_user

    users = [make_user(username=f"reviewer-{uuid.uuid4().hex[:8]}", password=PASSWORD) for _ in range(count)]
    return {user.username: user.pk for user in users}


def until_answered(request) -> httpx.Response:
    """Ask again while the site is away, as the review screen and a careful sender do."""

    def answered():
        with suppress(httpx.TransportError):
            return (reply := request()).status_code != 503 and reply

    return wait_for(answered, "an answer", 300)


class Reviewer:
    """`decided` holds each decision that the site acknowledged, and `save_seconds` how long each save took."""

    def __init__(self, address: str, username: str, user_id: int):
        self.user_id, self.decided, self.save_seconds = user_id, [], []
        self.web = httpx.Client(base_url=address, timeout=120, trust_env=False)
        self.web.get("/accounts/login/")
        assert self.post("/accounts/login/", data={"username": username, "password": PASSWORD}).is_redirect

    def post(self, path, **body) -> httpx.Response:
        return self.web.post(path, headers={"X-CSRFToken": self.web.cookies["csrftoken"]}, **body)

    def ask(self, request) -> httpx.Response:
        return until_answered(request)

    def take_next(self) -> int | None:
        return _referral_at(self.ask(lambda: self.post("/queue/next/")).headers["Location"])

    def review(self, referral_id: int, pause=lambda: None) -> int | None:
        """Confirm each field that needs it, a save for each, and sign off. Returns the referral that opens next."""
        referral = self.ask(lambda: self.web.get(f"/api/v1/referrals/{referral_id}/")).raise_for_status().json()
        version = referral["version"]
        for key in (key for key, field in referral["fields"].items() if field["review"] or key in IDENTITY):
            pause()
            decision = {"key": key, "action": "confirm", "reason": "As the form says."}
            version = self._save(referral_id, version=version, decisions=[decision])["referral"]["version"]
            self.decided.append((referral_id, key))
        pause()
        return _referral_at(self._save(referral_id, version=version, sign_off=True)["next"])

    def _save(self, referral_id, **body) -> dict:
        body, started = body | {"user": self.user_id, "token": uuid.uuid4().hex}, time.perf_counter()
        reply = self.ask(lambda: self.post(f"/referrals/{referral_id}/save/", json=body))
        self.save_seconds.append(time.perf_counter() - started)
        assert reply.status_code == 200, reply.text
        return reply.json()


def _referral_at(address: str) -> int | None:
    return int(found[1]) if (found := re.match(r"/referrals/(\d+)/", address)) else None
