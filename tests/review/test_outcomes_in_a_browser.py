"""Outcomes other than sign-off, and other types of referral, in Chromium."""

import json

from django.core.files.base import ContentFile
from playwright.sync_api import expect

from audit.trail import Actor
from extraction.results import Extraction, FieldResult
from raptor_review.configuration.type_changes import add_type
from raptor_review.referrals import workflow
from raptor_review.referrals.models import Status
from tests.support.browser import assert_accessible
from tests.support.factories import make_referral, make_user

NAMELESS = [
    {"key": "egfr", "type": "quantity", "meaning": "Kidney function"},
    {"key": "sample_kind", "type": "text", "meaning": "What was sent"},
]


def test_a_referral_is_held_and_then_closed_only_by_a_second_person(screen_for, clinician):
    referral, ann, lead = make_referral(), screen_for(clinician), screen_for(make_user("lead"))
    for outcome in ("Hold for a query", "Close as not a referral"):
        ann.open(referral)
        ann.press("Alt+m")
        ann.page.get_by_role("link", name=outcome).press("Enter")
        ann.page.get_by_label("Reason").fill("It looks like a discharge letter")
        ann.page.get_by_role("button", name=outcome).click()
        ann.page.wait_for_url("**/queue/")
    expect(ann.page.locator("tbody")).to_contain_text("Closure to confirm")

    lead.page.goto(f"{lead.address}/queue/flags/")
    lead.page.get_by_role("link", name="eGFR", exact=True).click()
    expect(lead.page.get_by_label("Flagged")).to_have_value("egfr")
    lead.page.get_by_role("link", name="OKAFOR, Grace").click()
    lead.is_on("egfr")
    lead.page.get_by_role("link", name="Confirm the closure").click()
    expect(lead.page.locator("main")).to_contain_text("It looks like a discharge letter")
    lead.page.get_by_role("button", name="Confirm the closure").click()
    lead.page.wait_for_url("**/queue/")
    referral.refresh_from_db()
    assert referral.status == Status.NOT_A_REFERRAL


def test_a_referral_is_changed_to_a_type_with_no_patient_details_and_signed_off(screen):
    add_type(ContentFile(json.dumps(NAMELESS).encode(), "sample.json"), Actor("test", "command"))
    referral, page = make_referral(concerns=["type_in_doubt"]), screen.page
    screen.open(referral)
    page.locator(".notices").get_by_role("link", name="Confirm or change the type").click()
    expect(page.get_by_label("Colorectal")).to_be_checked()
    assert_accessible(page)
    page.get_by_label("Sample").check()
    page.get_by_role("button", name="Set the type").click()
    expect(page.locator("h1")).to_contain_text("is being read")

    reading = Extraction({"egfr": FieldResult("58"), "sample_kind": FieldResult()})
    workflow.record_extraction(referral, reading, "compact", "test-1")
    screen.ready()
    expect(page.locator("h1")).to_have_text(str(referral))
    expect(page.locator(".patient dt")).to_have_text([f"{referral} · Sample", "To check"])
    screen.says("sample_kind", "Not found on the form")
    screen.press("Enter")
    expect(page.get_by_label("I have looked over the form")).to_be_focused()
    screen.press("i", "Enter")
    page.wait_for_url("**/queue/?finished")
    page.get_by_role("link", name="Signed off").click()
    expect(page.locator("tbody th")).to_have_text(str(referral))
