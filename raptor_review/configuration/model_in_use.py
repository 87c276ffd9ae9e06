"""Which engine and model read new referrals."""

from dataclasses import dataclass

from django.conf import settings


@dataclass(frozen=True, slots=True)
class ModelChoice:
    engine: str
    model: str | None


def model_in_use() -> ModelChoice:
    return ModelChoice(settings.ENGINE, settings.MODEL or None)
