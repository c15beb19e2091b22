import gc
import os

import pytest
from hypothesis import HealthCheck, settings

from datapro import secrets
from datapro_cli.demo.shop import Shop
from tests import postgres
from tests.loopback import serve_site

# Seeded and untimed, so that a property test gives the same answer on a busy machine.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_make_parametrize_id(val, argname):
    """Bytes stay out of test ids. A gzip or zip file holds the time, and every worker must collect the same ids."""
    return argname if isinstance(val, bytes | bytearray) else None


def pytest_collection_modifyitems(items):
    """The long files first, so that no worker is left alone with one at the end."""
    items.sort(key=lambda item: not item.nodeid.startswith(("tests/flows", "tests/jobs", "tests/project")))


def pytest_collection_finish():
    """All the libraries are imported by now, and each search for garbage would go through them."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture
def site():
    with serve_site() as served:
        yield served


@pytest.fixture(scope="session")
def postgres_server():
    programs = postgres.find_programs()
    if programs is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    with postgres.serve_postgres(programs) as server:
        yield server.url


@pytest.fixture
def postgres_url(postgres_server):
    return postgres.new_database(postgres_server)


@pytest.fixture(params=["sqlite", "postgresql"])
def either_store(request):
    """The settings of datapro.yaml for each kind of store."""
    return {"store": request.getfixturevalue("postgres_url")} if request.param == "postgresql" else {}


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    if request.param == "postgresql":
        return request.getfixturevalue("postgres_url")
    (tmp_path / "shop.db").touch()
    return f"sqlite:///{tmp_path}/shop.db"


@pytest.fixture(autouse=True)
def no_secret_of_another_test(monkeypatch):
    monkeypatch.setattr(secrets, "_remembered", set())
    monkeypatch.setattr(secrets, "_doubtful", set())


@pytest.fixture
def shop():
    with (served := Shop()).served():
        yield served
