import logging
from io import StringIO

import pytest

from raptor_review.celery import app
from tests.support.factories import make_user

NAME = "Quennell"


@pytest.fixture
def log():
    """What the console would be sent."""
    console, stream = next(handler for handler in logging.root.handlers if handler.name == "console"), StringIO()
    before = console.setStream(stream)
    yield stream
    console.setStream(before)


def fail(*_):
    try:
        open(f"/no-such-folder/{NAME}.pdf")  # noqa: PTH123, SIM115
    except OSError as error:
        raise ValueError(NAME) from error


def test_a_crash_in_a_page_is_logged_by_kind_and_place_only(client, db, log, monkeypatch):
    monkeypatch.setattr("raptor_review.accounts.second_factor.is_enrolled", fail)
    client.force_login(make_user())
    client.raise_request_exception = False
    reply = client.get(f"/accounts/me/?name={NAME}")
    assert reply.status_code == 500
    assert all(words in log.getvalue() for words in ("ValueError", "in fail", "No such file or directory"))
    assert NAME not in log.getvalue() + reply.text


def test_so_is_a_crash_in_a_task(db, log):
    app.task(fail).apply()
    assert "ValueError" in log.getvalue()
    assert NAME not in log.getvalue()
