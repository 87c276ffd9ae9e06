"""Doing things at another time."""

from contextlib import contextmanager
from datetime import UTC, datetime
from unittest import mock


@contextmanager
def at(moment: datetime | str):
    """Django's clock stands still at this moment, which as text is in UTC."""
    moment = datetime.fromisoformat(moment).replace(tzinfo=UTC) if isinstance(moment, str) else moment

    class Stopped(datetime):
        @classmethod
        def now(cls, tz=None):
            return moment.astimezone(tz)

    with mock.patch("django.utils.timezone.datetime", Stopped):
        yield moment
