import os

import pytest

from datapro import secrets
from datapro.sources.fetching import pacing


@pytest.fixture(autouse=True)
def fresh_process(monkeypatch):
    """No proxy from the environment, and no pause or secret left by another test."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(pacing, "_paces", {})
    monkeypatch.setattr(secrets, "_remembered", set())


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    if request.param == "postgresql":
        return request.getfixturevalue("postgres_url")
    (tmp_path / "shop.db").touch()
    return f"sqlite:///{tmp_path}/shop.db"
