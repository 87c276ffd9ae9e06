"""Authenticator apps and recovery codes, on django-otp's devices."""

import secrets

from django.db import transaction
from django_otp.plugins.otp_static.models import StaticDevice, StaticToken
from django_otp.plugins.otp_totp.models import TOTPDevice

from raptor_review.accounts.models import User

RECOVERY_CODES = 10
# No letters or digits that are mistaken for each other on paper.
_ALPHABET = "abcdefghjkmnpqrstuvwxyz23456789"


def is_enrolled(user: User) -> bool:
    return TOTPDevice.objects.filter(user=user, confirmed=True).exists()


def accept_code(user: User, code: str) -> str | None:
    """Use up a code, and say which kind it was. The row lock stops two requests from both spending it."""
    with transaction.atomic():
        for kind, model in (("authenticator", TOTPDevice), ("recovery code", StaticDevice)):
            device = model.objects.select_for_update().filter(user=user, confirmed=True).first()
            if device and device.verify_token(code):
                return kind
    return None


def new_recovery_codes(user: User) -> list[str]:
    codes = ["".join(secrets.choice(_ALPHABET) for _ in range(12)) for _ in range(RECOVERY_CODES)]
    StaticDevice.objects.filter(user=user).delete()
    device = StaticDevice.objects.create(user=user, name="recovery codes")
    StaticToken.objects.bulk_create(StaticToken(device=device, token=code) for code in codes)
    return [f"{code[:4]}-{code[4:8]}-{code[8:]}" for code in codes]


def recovery_codes_left(user: User) -> int:
    return StaticToken.objects.filter(device__user=user).count()


def forget(user: User) -> None:
    for model in (TOTPDevice, StaticDevice):
        model.objects.filter(user=user).delete()
