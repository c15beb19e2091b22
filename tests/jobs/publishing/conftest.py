import pytest

from tests.jobs.publishing.targets import Target


@pytest.fixture(params=["files", "sqlite", "postgresql"])
def target(request, tmp_path):
    if request.param == "postgresql":
        return Target(tmp_path, request.getfixturevalue("postgres_url"))
    return Target(tmp_path, f"sqlite:///{tmp_path}/good.db" if request.param == "sqlite" else None)
