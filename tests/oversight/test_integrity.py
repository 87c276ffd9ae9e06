import hashlib
from io import StringIO
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from audit.trail import Actor, record
from raptor_review.oversight.integrity import problems
from raptor_review.referrals.models import Action, Document, Referral, Status
from raptor_review.referrals.workflow import Choice
from tests.support.factories import make_referral

pytestmark = pytest.mark.django_db


def test_referrals_in_every_status_are_sound():
    choices = [Choice("egfr", Action.CORRECT, "59"), Choice("egfr", Action.UNDO), Choice("ferritin", Action.CLEAR)]
    for status in Status:
        make_referral(status, pages=2, choices=choices, size=(207, 292))
    make_referral(failure="It is cut short.")
    output = StringIO()
    call_command("audit_integrity", stdout=output)
    assert "every referral matches its entries" in output.getvalue()


@pytest.mark.parametrize("change", [{"value": "999"}, {"box": [0, 0, 1, 1]}])
def test_a_field_changed_behind_the_workflow_is_named_without_its_value(change):
    referral = make_referral()
    referral.fields.filter(key="haemoglobin").update(**change)
    output = StringIO()
    with pytest.raises(CommandError, match="Problems found: 1"):
        call_command("audit_integrity", stdout=output)
    assert output.getvalue().endswith(
        f"{referral}: the value or box of haemoglobin is not the one that its entries give.\n"
    )


def test_a_changed_snapshot_is_named():
    snapshot = make_referral("verified").snapshots.get()
    snapshot.content["fields"]["egfr"]["value"] = "90"
    snapshot.save()
    (problem,) = problems()
    assert "signed-off value of egfr" in problem


def test_a_sign_off_that_never_happened_is_named():
    Referral.objects.filter(pk=make_referral().pk).update(status=Status.VERIFIED)
    (problem,) = problems()
    assert "do not end in that sign-off" in problem


def test_changed_and_missing_files_are_named():
    referral = make_referral()
    Path(Document.objects.get().file.path).write_bytes(b"other")
    Path(referral.pages.get().image.path).unlink()
    document, page = problems()
    assert "does not match its hash" in document
    assert "page 1" in page
    assert "cannot be read" in page


def test_a_file_swapped_along_with_its_hash_is_named():
    make_referral()
    Path(Document.objects.get().file.path).write_bytes(b"other")
    Document.objects.update(sha256=hashlib.sha256(b"other").hexdigest())
    (problem,) = problems()
    assert "not the one that was received" in problem


def test_a_referral_that_has_vanished_is_named():
    record("document.received", Actor("ann", "web"), subject="404")
    assert list(problems()) == ["Referral 404 is in the trail, but not in the database."]
