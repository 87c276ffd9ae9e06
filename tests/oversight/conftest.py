import pytest

from tests.support.factories import make_user


@pytest.fixture
def adam(client, db):
    """An admin, signed in to `client`."""
    user = make_user("admin", "adam")
    client.force_login(user)
    return user
