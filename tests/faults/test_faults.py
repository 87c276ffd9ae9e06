"""Each fault happens to a real site: on one machine, and again on PostgreSQL, Redis and S3."""

import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest

from raptor_review.jobs import leases
from tests.faults import cues, inside
from tests.faults.office import SERVE, Office, kill, new_form
from tests.support.servers import S3, PostgreSQL, Redis, new_database, wait_for
from tests.support.site import Site, wait_until_read

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=["servers", "one-machine"])
def office(request, tmp_path_factory):
    """Kept from test to test, so that each fault meets a site that has been through the others."""
    with ExitStack() as running:
        servers, settings = {}, {"DATABASE_URL": "", "REDIS_URL": ""}
        if request.param == "servers":
            servers = {kind: running.enter_context(kind()) for kind in (PostgreSQL, Redis, S3)}
            settings = {"DATABASE_URL": servers[PostgreSQL].url, "REDIS_URL": servers[Redis].url}
            settings |= servers[S3].new_bucket()
        site = Site(tmp_path_factory.mktemp("site"), **settings)
        office = Office(site, servers)
        with site.serving(*SERVE):
            yield office


def test_twenty_reviewers_press_next_and_save_at_once(office):
    waiting, reviewers, together = office.add_waiting(40), office.sign_in(20), threading.Barrier(20)

    def work(reviewer):
        together.wait()
        following = reviewer.take_next()
        while following:
            following = reviewer.review(following)

    with ThreadPoolExecutor(20) as pool:
        list(pool.map(work, reviewers))
    assert office.site.call(inside.claims, waiting) == waiting
    assert {office.get(referral)["status"] for referral in waiting} == {"verified"}
    office.assert_sound()


def test_a_task_is_delivered_again_during_its_job_and_after_it(office):
    referral = office.send(cues.PAUSE)
    first = office.worker_in_mid_page()
    office.site.call(inside.deliver_again, referral, 3)
    # The other worker has been through those messages by the time that it reads this one.
    office.wait_until_read(office.send())
    assert office.worker_in_mid_page() == first
    office.let_it_finish(referral)
    office.site.call(inside.deliver_again, referral, 3)
    office.send()
    office.assert_sound()


def test_a_worker_stalls_and_wakes_when_another_has_its_job(office):
    referral = office.send(cues.PAUSE)
    stalled = office.worker_in_mid_page()
    stalled.send_signal(signal.SIGSTOP)
    try:
        wait_for(lambda: office.worker_in_mid_page() != stalled, "a second worker")
    finally:
        stalled.send_signal(signal.SIGCONT)
    office.let_it_finish(referral)
    office.assert_sound()


def test_a_worker_is_killed_in_mid_page(office):
    referral = office.send(cues.PAUSE)
    office.worker_in_mid_page().kill()
    with office.timing("From killing a worker to its referral being read"):
        office.let_it_finish(referral)
    office.assert_sound()


def test_the_web_server_is_killed_while_a_file_is_arriving(office):
    form, uploads = new_form() + bytes(4_000_000), office.site.folder / "data" / "uploads"
    request = office.api.build_request("POST", "referrals/", files={"file": form})
    headers = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    with socket.create_connection((request.url.host, request.url.port)) as connection:
        connection.sendall(f"POST {request.url.path} HTTP/1.1\r\n{headers}\r\n".encode() + request.read()[:3_000_000])
        wait_for(lambda: any(uploads.iterdir()), "the first part of the file")
        kill(office.site.processes("gunicorn"))
    office.send(form=form)
    office.assert_sound()


@pytest.mark.parametrize(("cue", "second_reply"), [(cues.DIE_BEFORE_COMMIT, 201), (cues.DIE_BEFORE_REPLY, 200)])
def test_the_web_server_is_killed_when_the_file_has_arrived(office, cue, second_reply):
    with pytest.raises(httpx.TransportError):
        office.post(form := new_form(), cue)
    again = office.post(form)
    assert again.status_code == second_reply
    office.acknowledged.append(again.json()["id"])
    office.assert_sound()


def test_everything_is_killed_three_times_while_one_referral_is_read(office):
    referral = office.send(cues.PAUSE)
    with office.someone_reviewing():
        for _ in range(3):
            office.worker_in_mid_page()
            office.send()
            kill(office.site.processes())
            office.site.process.wait()
            office.paused.unlink()
            for name in office.servers.keys() - {S3}:
                office.servers[name].stop()
                office.servers[name].start()
            with office.timing("From killing everything to reading again"):
                office.site.start(*SERVE)
                office.worker_in_mid_page()
        office.let_it_finish(referral)
    office.assert_sound()


@pytest.fixture
def short_time_limit(office):
    office.restart(RAPTOR_EXTRACTION_SECONDS="90")
    yield
    office.restart(RAPTOR_EXTRACTION_SECONDS="")


@pytest.mark.usefixtures("short_time_limit")
def test_one_file_always_crashes_the_worker_and_another_hangs_it(office):
    hangs, crashes = office.unreadable = [office.send(cues.HANG), office.send(cues.CRASH)]
    office.wait_until_read(office.send(), office.send())
    assert office.get(hangs)["status"] == "extracting"
    office.wait_until_read(hangs, crashes)
    for referral, reason in ((hangs, leases.TOO_SLOW), (crashes, leases.KEPT_STOPPING)):
        found = office.get(referral)
        assert (found["status"], found["failure"], len(found["pages"])) == ("needs_review", reason, 1)
    office.send()
    office.assert_sound()


def test_a_backup_is_taken_in_the_midst_of_work_and_its_copy_carries_on(office, tmp_path):
    in_mid_page = office.send(cues.PAUSE)
    with office.someone_reviewing():
        office.worker_in_mid_page()
        for _ in range(3):
            office.send()
        decided_before = [decision for reviewer in office.reviewers for decision in reviewer.decided]
        office.site.run("backup", tmp_path / "backup")
    office.let_it_finish(in_mid_page)
    office.assert_sound()

    # Each is restored to the other kind of storage.
    with S3() as s3:
        database = new_database(office.servers[PostgreSQL].url) if office.servers else ""
        copy = Site(tmp_path / "copy", DATABASE_URL=database, REDIS_URL="", **({} if database else s3.new_bucket()))
        copy.run("restore", tmp_path / "backup")
        with copy.serving(*SERVE):
            api = copy.api(office.api.headers["Authorization"].split()[1])
            assert [wait_until_read(api, one)["failure"] for one in (in_mid_page, *office.acknowledged[-3:])] == [
                ""
            ] * 4
            found = copy.call(inside.whole_record)
    assert found["readings"] == {str(referral): 1 for referral in office.acknowledged}
    assert set(map(tuple, found["decisions"])) >= set(decided_before)


def test_redis_comes_back_empty(office):
    needs(office, Redis)
    resume = office.hold_up_the_workers()
    queued = office.send()
    with office.away(Redis):
        resume()
        unsent = office.send()
        time.sleep(10)
    with office.timing("From Redis's return to its lost referrals being read"):
        office.wait_until_read(queued, unsent)
    office.assert_sound()


def test_postgresql_crashes_and_restarts(office):
    needs(office, PostgreSQL)
    referral, form = office.send(cues.PAUSE), new_form()
    with office.someone_reviewing():
        office.worker_in_mid_page()
        with office.away(PostgreSQL):
            office.paused.unlink()
            refused = office.post(form)
            time.sleep(10)
        with office.timing("From PostgreSQL's return to the referral being read"):
            office.let_it_finish(referral)
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "30")
    office.send(form=form)
    office.assert_sound()


def test_the_bucket_is_away_for_longer_than_a_fault_is_retried(office):
    needs(office, S3)
    form = new_form()
    resume = office.hold_up_the_workers()
    referral = office.send()
    with office.away(S3):
        resume()
        assert office.post(form).status_code == 503
        assert office.api.get(f"{office.site.address}/readyz").json()["storage"] is False
        failures = f"Referral {referral} could not be read"
        wait_for(lambda: office.site.log.read_text().count(failures) > 3, "four tries", 300)
    office.send(form=form)
    office.assert_sound()


def needs(office, server):
    if server not in office.servers:
        pytest.skip(f"a site on one machine has no {server.__name__}")
