"""Which engine and model read new referrals: those that the service starts with, until an admin promotes another."""

from dataclasses import dataclass

from django.conf import settings
from django.db.models import QuerySet

from raptor_review.configuration.model_files import folder_of
from raptor_review.configuration.models import ModelVersion, Promotion


@dataclass(frozen=True, slots=True)
class ModelChoice:
    """`stored` is None for the model that the service starts with."""

    stored: ModelVersion | None = None

    def __str__(self) -> str:
        return str(self.stored or "The starting model")

    @property
    def engine(self) -> str:
        return self.stored.engine if self.stored else settings.ENGINE

    def fetch(self) -> str | None:
        """What `--model` takes on this machine."""
        return str(folder_of(self.stored)) if self.stored else settings.MODEL or None


def starting_model() -> str:
    return f"{settings.ENGINE} {settings.MODEL}".strip()


def promotions(referral_type: str) -> QuerySet[Promotion]:
    """Newest first, and only those that were made over the present starting model."""
    return Promotion.objects.filter(referral_type=referral_type, over=starting_model()).select_related("model")


def model_in_use(referral_type: str) -> ModelChoice:
    latest = promotions(referral_type).first()
    return ModelChoice(latest.model if latest and latest.model and latest.model.archive else None)
