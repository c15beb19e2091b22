import pytest
from hypothesis import HealthCheck, settings

from tests.loopback import serve_site

# Seeded and untimed, so that a property test gives the same answer on a busy machine.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def site():
    with serve_site() as served:
        yield served
