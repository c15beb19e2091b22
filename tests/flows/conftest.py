import os
import subprocess
import sys

import pytest

from datapro_flows import server_process
from datapro_flows.servers import send_what_waits
from tests.processes import isolated


@pytest.fixture(scope="session")
def prefect_url(tmp_path_factory):
    """A real Prefect server on loopback. It ends when its standard input closes."""
    home = tmp_path_factory.mktemp("prefect")
    command = [sys.executable, "-m", server_process.__name__, "0", home / "start.lock"]
    quick = {"PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS": "5", "PREFECT_SERVER_DATABASE_TIMEOUT": "120"}
    settings = isolated(home) | {"PREFECT_HOME": str(home), "PREFECT_SERVER_UI_ENABLED": "false"} | quick
    with subprocess.Popen(command, env=settings, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        url = server.stdout.readline().strip()
        assert server.stdout.readline().strip() == server_process.READY
        yield url


@pytest.fixture
def prefect(prefect_url, monkeypatch, tmp_path):
    """A client of that server, with this process and those that it starts pointed at it."""
    settings = {"PREFECT_API_URL": prefect_url, "PREFECT_HOME": str(tmp_path / "prefect-home")}
    for name in [name for name in os.environ if name.startswith("PREFECT_API")]:
        monkeypatch.delenv(name)
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    from prefect import get_client
    from prefect.settings import temporary_settings

    monkeypatch.setattr("datapro_flows.tasks.RETRY_DELAYS", (0.01, 0.01))
    with temporary_settings({"PREFECT_API_URL": prefect_url}), get_client(sync_client=True) as client:
        yield client
        send_what_waits()
