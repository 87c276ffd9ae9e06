"""Everything that has a document in it, or was made from it."""

from django.db.models import F, Q, QuerySet

from raptor_review.configuration.models import ModelVersion
from raptor_review.exports.models import TrainedModel
from raptor_review.referrals.models import AttentionItem, Document, Referral


def referrals_holding(document: Document) -> QuerySet[Referral]:
    return Referral.objects.filter(pk__in=document.sources.values("referral")).order_by("id")


def refusals_holding(document: Document) -> QuerySet[AttentionItem]:
    """The items on the needs-attention list that this was the file of, or the email."""
    return AttentionItem.objects.filter(Q(document=document) | Q(email=document)).order_by("id")


def signed_off_with(document: Document) -> QuerySet[Referral]:
    """No export can hold a document that came after its referral's last sign-off."""
    since_it_came = document.receipts.filter(referral__snapshots__signed_off_at__gte=F("stored_at"))
    return Referral.objects.filter(pk__in=since_it_came.values("referral"))


def models_holding(document: Document) -> list[str]:
    """The names of the models that were trained on it, but for those whose weights have been deleted here."""
    trained = TrainedModel.objects.filter(export__referrals__referral__in=signed_off_with(document))
    deleted = set(map(str, ModelVersion.objects.exclude(deleted_at=None)))
    return [name for name in dict.fromkeys(trained.values_list("name", flat=True)) if name not in deleted]
