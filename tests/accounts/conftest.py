from datetime import datetime, timedelta

import pytest
from django.utils import timezone


@pytest.fixture(autouse=True)
def quick_passwords(settings):
    """The real algorithm at its lowest cost, since these tests sign in some hundreds of times."""
    settings.PASSWORD_HASHERS = ["tests.support.passwords.QuickArgon2"]


@pytest.fixture
def wait(monkeypatch):
    """Move the server's clock on."""

    class Clock(datetime):
        ahead = timedelta()

        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + cls.ahead

    def wait(**how_long):
        Clock.ahead += timedelta(**how_long)

    monkeypatch.setattr(timezone, "datetime", Clock)
    return wait
