import os

import pytest

from datapro.sources.fetching import pacing


@pytest.fixture(autouse=True)
def fresh_process(monkeypatch):
    """No proxy from the environment, and no pause left by another test."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(pacing, "_paces", {})
