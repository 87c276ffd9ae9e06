import pytest
from rest_framework.test import APIClient

from audit.trail import Actor
from raptor_review.accounts.people import issue_token
from tests.support.factories import make_user


@pytest.fixture
def api(db):
    """`api(role)` is a client with a real token, and its account is `client.user`."""

    def client_for(role, **columns):
        client, user = APIClient(), make_user(role, **columns)
        client.credentials(HTTP_AUTHORIZATION=f"Bearer {issue_token(user, Actor('test', 'command'))}")
        client.user = user
        return client

    return client_for
