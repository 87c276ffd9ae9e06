from raptor_review.referrals.models.documents import Document, Page, Receipt, Source
from raptor_review.referrals.models.fields import Action, Decision, FieldState, Prediction, State
from raptor_review.referrals.models.referral import CLOSED, OPEN, Note, Referral, Snapshot, Status

__all__ = [
    "CLOSED",
    "OPEN",
    "Action",
    "Decision",
    "Document",
    "FieldState",
    "Note",
    "Page",
    "Prediction",
    "Receipt",
    "Referral",
    "Snapshot",
    "Source",
    "State",
    "Status",
]
