"""Sending each sign-off to another system, signed, until it arrives."""

import base64
import hmac
import ssl
import time
from datetime import timedelta

import httpx
import orjson
from django.conf import settings
from django.db import transaction
from django.db.models import Max, Q, QuerySet
from django.utils import timezone

from audit.trail import Actor, record
from raptor_review.exports.fhir import bundle
from raptor_review.exports.models import Delivery
from raptor_review.exports.records import as_json, site_time
from raptor_review.exports.verified import VerifiedReferral, current_snapshots
from raptor_review.referrals import workflow

SENDER = Actor("system:webhook", "worker")
TIMEOUT_SECONDS = 10
# Other short jobs share the worker, so one round of sending starts nothing new after this long.
ROUND_SECONDS = 5
FIRST_WAIT, LONGEST_WAIT = timedelta(seconds=30), timedelta(hours=1)
SLOWEST_COMMIT = timedelta(hours=1)


def signature(message_id: str, sent_at: int, body: bytes) -> str:
    """As the Standard Webhooks specification has it."""
    signed = hmac.digest(settings.WEBHOOK_SECRET.encode(), f"{message_id}.{sent_at}.".encode() + body, "sha256")
    return f"v1,{base64.b64encode(signed).decode()}"


def fill_outbox() -> None:
    """A snapshot is written in the sign-off's own transaction, so looking for new ones can miss none.

    Turning the webhook on does not send the site's whole past: only what is recent, or still to be handed over.
    """
    since = (Delivery.objects.aggregate(last=Max("created_at"))["last"] or timezone.now()) - SLOWEST_COMMIT
    for wanted in (Q(referral__handed_over_at=None), Q(signed_off_at__gte=since)):
        new = current_snapshots().filter(wanted, delivery=None).order_by("id").values_list("id", flat=True)
        Delivery.objects.bulk_create([Delivery(snapshot_id=pk) for pk in new], ignore_conflicts=True)


def send_due() -> None:
    stop_at = time.monotonic() + ROUND_SECONDS
    if not _due().exists():
        return
    # No proxy from the environment and no redirects: patient data goes to the address that was set, or nowhere.
    with httpx.Client(timeout=TIMEOUT_SECONDS, trust_env=False, verify=ssl.create_default_context()) as client:
        while time.monotonic() < stop_at and (delivery := _due().order_by("due_at", "id").first()):
            if _take(delivery):
                _send(client, delivery)


def failing() -> QuerySet[Delivery]:
    return Delivery.objects.filter(due_at__isnull=False).exclude(failure="")


@transaction.atomic
def retry_now(actor: Actor) -> int:
    count = failing().update(due_at=timezone.now())
    record("output.retry_requested", actor, details={"deliveries": count})
    return count


def _due() -> QuerySet[Delivery]:
    return Delivery.objects.filter(due_at__lte=timezone.now())


@transaction.atomic
def _take(delivery: Delivery) -> bool:
    """Book the next try before this one, so that neither a crash nor a second worker can lose or double it."""
    unchanged = Delivery.objects.filter(pk=delivery.pk, attempts=delivery.attempts)
    if not current_snapshots().filter(pk=delivery.snapshot_id).exists():
        # It has been reopened, so it is no longer verified. Its next sign-off is a new delivery.
        unchanged.update(due_at=None)
        return False
    wait = min(FIRST_WAIT * 2 ** min(delivery.attempts, 10), LONGEST_WAIT)
    if not unchanged.update(attempts=delivery.attempts + 1, due_at=timezone.now() + wait):
        return False
    if not delivery.attempts:
        details = {"as": "webhook", "snapshot": delivery.snapshot.number, "to": httpx.URL(settings.WEBHOOK_URL).host}
        record("output.exported", SENDER, subject=str(delivery.snapshot.referral_id), details=details)
    return True


def _send(client: httpx.Client, delivery: Delivery) -> None:
    referral = VerifiedReferral.of(delivery.snapshot)
    data = as_json(referral) | {"fhir": bundle(referral)}
    body = orjson.dumps({"type": "referral.verified", "timestamp": site_time(referral.signed_off_at), "data": data})
    message_id, sent_at = f"referral-{referral.id}-{referral.version}", int(time.time())
    headers = {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(sent_at),
        "webhook-signature": signature(message_id, sent_at, body),
    }
    row = Delivery.objects.filter(pk=delivery.pk)
    try:
        # The reply's body is never read: it could be endless, and could quote the patient's details back.
        with client.stream("POST", settings.WEBHOOK_URL, content=body, headers=headers) as reply:
            failure = "" if reply.is_success else f"The receiver answered with status {reply.status_code}."
    except httpx.TransportError as error:
        failure = _why_unreachable(error)
        # The rest would fare no better, and each could hold the worker for a whole time-out.
        _due().update(due_at=timezone.now() + FIRST_WAIT, failure=failure)
    if failure:
        row.update(failure=failure)
        return
    with transaction.atomic():
        row.update(due_at=None, failure="", delivered_at=timezone.now())
        try:
            workflow.mark_handed_over(delivery.snapshot.referral, SENDER, "webhook", referral.version)
        except workflow.Conflict:
            record("output.delivered_after_reopening", SENDER, subject=str(referral.id))


def _why_unreachable(error: httpx.TransportError) -> str:
    if isinstance(error, httpx.TimeoutException):
        return f"The receiver did not answer within {TIMEOUT_SECONDS} seconds."
    if isinstance(error, httpx.ConnectError):
        return f"The receiver could not be reached: {error}"
    return "The receiver broke off before it had answered."
