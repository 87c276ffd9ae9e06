"""One referral's life through the real pages and API, leaving each kind of entry that the trail must hold."""

import hashlib
from io import BytesIO, StringIO

import pytest
from django.core.management import call_command
from django.test import Client

from audit.models import Entry
from audit.trail import Actor
from raptor_review.accounts.people import issue_token
from raptor_review.referrals import workflow
from tests.support.factories import make_form, make_referral, make_user
from tests.support.passwords import PASSWORD

pytestmark = pytest.mark.django_db
JSON = {"content_type": "application/json"}


def signed_in(role):
    client = Client()
    client.force_login(make_user(role, role))
    return client


def test_each_event_says_who_and_by_which_route(tmp_path):
    lead, admin, data, clinician = signed_in("lead"), signed_in("admin"), signed_in("data"), Client()
    carol = make_user("clinician", "carol", PASSWORD)
    token = issue_token(make_user("integration", "pas"), Actor("admin", "web"))
    upload = BytesIO(make_form().to_bytes())
    upload.name = "Okafor.tif"
    Client().post("/api/v1/referrals/", {"file": upload}, headers={"Authorization": f"Bearer {token}"})
    referral = make_referral()
    page, api = f"/referrals/{referral.pk}/", f"/api/v1/referrals/{referral.pk}/"
    for password in ("wrong", PASSWORD):
        clinician.post("/accounts/login/", {"username": "carol", "password": password})
    clinician.post("/queue/search/", {"text": "Okafor"})
    clinician.post("/queue/next/")
    clinician.get(page)
    clinician.get(f"{page}originals/{referral.sources.get().document_id}/")
    clinician.get("/audit/")
    decisions = dict.fromkeys(workflow.blocking_sign_off(referral.schema, referral.fields.all()), {"action": "confirm"})
    decisions["egfr"] = {"action": "correct", "value": "85", "page": 1, "box": [0.1, 0.1, 0.2, 0.2]}
    clinician.post(f"{api}review/", {"version": referral.version, "decisions": decisions, "sign_off": True}, **JSON)
    lead.get(f"{api}fhir/")
    data.post("/api/v1/training-exports/", {"purpose": "Retraining."}, **JSON)
    lead.post(f"{api}reopen/", {"reason": "Okafor rang."}, **JSON)
    admin.patch(f"/api/v1/people/{carol.pk}/", {"role": "lead"}, **JSON)
    admin.patch("/api/v1/settings/", {"claim_minutes": 9}, **JSON)
    call_command("audit_export", tmp_path / "trail", stdout=StringIO())

    expected = {
        ("document.received", "pas", "api"),
        ("referral.extracted", "system:extraction", "worker"),
        ("account.sign_in_failed", "carol", "web"),
        ("account.signed_in", "carol", "web"),
        ("referral.searched", "carol", "web"),
        ("referral.claimed", "carol", "web"),
        ("referral.viewed", "carol", "web"),
        ("document.downloaded", "carol", "web"),
        ("access.refused", "carol", "web"),
        ("field.decided", "carol", "api"),
        ("referral.signed_off", "carol", "api"),
        ("output.exported", "lead", "api"),
        ("training.requested", "data", "api"),
        ("referral.reopened", "lead", "api"),
        ("account.changed", "admin", "api"),
        ("settings.changed", "admin", "api"),
    }
    assert expected - set(Entry.objects.values_list("action", "actor", "route")) == set()
    assert (
        Entry.objects.filter(action="document.received")[0].facts["sha256"]
        == hashlib.sha256(upload.getvalue()).hexdigest()
    )
    assert Entry.objects.get(action="referral.extracted").facts.keys() >= {
        "engine",
        "model_version",
        "schema_version",
        "sha256s",
    }
    change = next(entry.patient_facts for entry in Entry.objects.all() if entry.facts.get("field") == "egfr")
    assert (change["before"]["value"], change["after"]["value"]) == ("58", "85")
    assert change["before"]["box"] != change["after"]["box"] == [0.1, 0.1, 0.2, 0.2]
    exported = (tmp_path / "trail").read_text()
    assert [word for word in ("Okafor", "Grace", "1957-04-03", "LS9 7TF") if word in exported] == []
