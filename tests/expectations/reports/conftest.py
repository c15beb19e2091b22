import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.expectations.reports.projects import fleet_with_a_past, hostile_project


@pytest.fixture(scope="package")
def fleet(tmp_path_factory):
    return fleet_with_a_past(tmp_path_factory.mktemp("fleet"))


@pytest.fixture(scope="package")
def hostile(tmp_path_factory):
    return hostile_project(tmp_path_factory.mktemp("hostile"))


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
