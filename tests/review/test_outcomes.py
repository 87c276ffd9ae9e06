from datetime import timedelta

from django.test import Client
from django.utils import timezone

from raptor_review.referrals.models import Status
from tests.support.factories import make_referral, make_user


def take(client, referral, name, **answers):
    referral.refresh_from_db()
    reply = client.post(f"/referrals/{referral.pk}/outcomes/{name}/", {"version": referral.version} | answers)
    referral.refresh_from_db()
    return reply


def as_lead():
    client = Client()
    client.force_login(make_user("lead"))
    return client


def test_a_hold_needs_a_query_an_owner_and_a_date_and_the_clock_runs_on(signed_in, clinician):
    referral, today = make_referral(), timezone.localdate()
    deadline, answers = referral.deadline, {"reason": "Which phone?", "owner": clinician.pk, "chase_on": today}
    assert "Give a reason." in take(signed_in, referral, "hold", **answers | {"reason": " "}).text
    assert "today or later" in take(signed_in, referral, "hold", **answers | {"chase_on": today - timedelta(1)}).text
    take(signed_in, referral, "hold", **answers)
    assert (referral.status, referral.hold_owner, referral.deadline) == (Status.ON_HOLD, clinician, deadline)
    take(signed_in, referral, "resume")
    assert referral.status == Status.NEEDS_REVIEW


def test_a_stale_form_changes_nothing_and_keeps_what_was_typed(signed_in):
    referral = make_referral()
    reply = take(signed_in, referral, "lead", reason="Two dates of birth", version=referral.version - 1)
    assert (reply.status_code, referral.status) == (409, Status.NEEDS_REVIEW)
    assert "Two dates of birth" in reply.text
    take(signed_in, referral, "lead", reason="Two dates of birth")
    assert referral.status == Status.WITH_LEAD


def test_a_duplicate_names_its_survivor_and_closes_only_when_a_lead_agrees(signed_in):
    kept, copy = make_referral(), make_referral()
    assert signed_in.get(f"/referrals/{copy.pk}/outcomes/duplicate/").context["form"]["survivor"].value() == kept.pk
    assert "Give the number" in take(signed_in, copy, "duplicate", reason="Faxed twice", survivor=999_999).text
    take(signed_in, copy, "duplicate", reason="Faxed twice", survivor=kept.pk)
    assert (take(signed_in, copy, "confirm-closure").status_code, copy.status) == (403, Status.CLOSING)
    take(as_lead(), copy, "confirm-closure")
    assert (copy.status, copy.survivor) == (Status.DUPLICATE, kept)


def test_a_lead_cannot_confirm_their_own_closure_but_can_withdraw_it(db):
    referral, lead = make_referral(), as_lead()
    take(lead, referral, "not-a-referral", reason="A discharge letter")
    assert (take(lead, referral, "confirm-closure").status_code, referral.status) == (403, Status.CLOSING)
    take(lead, referral, "keep-open", reason="It is one after all")
    assert referral.status == Status.NEEDS_REVIEW


def test_a_failed_referral_is_read_again_by_a_post_and_never_by_a_get(signed_in):
    referral = make_referral(failure="The model crashed.")
    signed_in.get(f"/referrals/{referral.pk}/outcomes/read-again/")
    referral.refresh_from_db()
    assert referral.status == Status.NEEDS_REVIEW
    take(signed_in, referral, "read-again")
    assert referral.status == Status.EXTRACTING
