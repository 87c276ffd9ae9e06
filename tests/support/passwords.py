import base64

from django.contrib.auth.hashers import Argon2PasswordHasher
from django_otp.oath import totp

PASSWORD = "three unrelated words"


class QuickArgon2(Argon2PasswordHasher):
    time_cost, memory_cost, parallelism = 1, 8, 1


def app_code(key: str, drift=0) -> str:
    """What an authenticator app shows, given the key as the enrolment page prints it."""
    return f"{totp(base64.b32decode(key.replace(' ', '')), drift=drift):06d}"
