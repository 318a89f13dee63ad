import pytest

from tests.support.staff import Staff


@pytest.fixture
def staff(daemon):
    return Staff(daemon)


@pytest.fixture
def admin(daemon):
    return Staff(daemon, "admin")
