import pytest

from tests.support.factories import make_person


@pytest.fixture
def clinician(db):
    return make_person("clinician")


@pytest.fixture
def colleague(db):
    return make_person("clinician")


@pytest.fixture
def lead(db):
    return make_person("lead")
