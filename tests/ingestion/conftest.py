import pytest

from tests.support.factories import make_user


@pytest.fixture(autouse=True)
def _database(db):
    pass


@pytest.fixture
def lead(client):
    client.force_login(user := make_user("lead"))
    return user
