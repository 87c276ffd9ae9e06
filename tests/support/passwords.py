import base64
import time

from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP
from django.contrib.auth.hashers import Argon2PasswordHasher

PASSWORD = "three unrelated words"


class QuickArgon2(Argon2PasswordHasher):
    time_cost, memory_cost, parallelism = 1, 8, 1


def app_code(key: str, drift=0) -> str:
    """What an authenticator app shows, given the key as the enrolment page prints it."""
    return TOTP(base64.b32decode(key.replace(" ", "")), 6, SHA1(), 30).generate(time.time() + 30 * drift).decode()
