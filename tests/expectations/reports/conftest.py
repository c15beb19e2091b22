import pytest

from tests.browser import chromium
from tests.expectations.reports.projects import fleet_with_a_past, hostile_project


@pytest.fixture(scope="package")
def fleet(tmp_path_factory):
    return fleet_with_a_past(tmp_path_factory.mktemp("fleet"))


@pytest.fixture(scope="package")
def hostile(tmp_path_factory):
    return hostile_project(tmp_path_factory.mktemp("hostile"))


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started
