"""Finding a Prefect server for a command, or starting one. Use it before anything imports Prefect."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from datapro.errors import DataProError
from datapro.files import write_text
from datapro.sources.project import Project
from datapro_flows import server_process
from datapro_flows.environment import own_server_settings

_API_URL = "PREFECT_API_URL"


class ServerUnavailable(DataProError):
    """The Prefect server did not start, or does not answer."""


@contextmanager
def prefect_server(
    project: Project, *, port: int | None = None, meanwhile: Callable[[], object] = lambda: None
) -> Iterator[str]:
    """Point Prefect at the user's server, or else at the one of `datapro serve`, or else at a new one. Gives its URL.

    With a port, a new server has the UI and other commands use it too. `meanwhile` runs while a new server starts.
    """
    folder = project.state_folder / "prefect"
    folder.mkdir(exist_ok=True)
    with ExitStack() as cleanup:
        url = os.environ.get(_API_URL) or (_served_url(folder) if port is None else None)
        if not url:
            url = cleanup.enter_context(_own_server(project, folder, port, meanwhile))
        if url:
            cleanup.enter_context(_pointing_at(url))
        yield require_answer()


def _served_url(folder: Path) -> str | None:
    """The URL is believed only while its server holds the lock, so one left by a crash leads nowhere."""
    try:
        with FileLock(folder / "served.lock", timeout=0):
            return None
    except Timeout:
        return (folder / "url").read_text() if (folder / "url").exists() else None


@contextmanager
def _own_server(project: Project, folder: Path, port: int | None, meanwhile: Callable[[], object]) -> Iterator[str]:
    """Gives "" where Prefect's own settings name a server."""
    settings = own_server_settings(folder, project.config.retention.prefect, in_users_home="PREFECT_HOME" in os.environ)
    settings["PREFECT_SERVER_UI_ENABLED"] = str(port is not None)
    settings["PREFECT_SERVER_UI_API_URL"] = "/api"
    settings["PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT"] = "false"  # a sign-up form would cover the graph
    log = folder / "server.log"
    with log.open("wb") as errors:
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", server_process.__name__, str(port or 0), str(folder / "start.lock")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            env=settings | dict(os.environ),
            text=True,
            start_new_session=True,  # Ctrl-C must not stop it before the flow has recorded its end
        )
    with server, ExitStack() as cleanup:  # leaving closes its standard input, which ends it
        assert server.stdout is not None
        meanwhile()
        url = server.stdout.readline().strip()
        if url == server_process.CONFIGURED:
            yield ""
            return
        if url == server_process.PORT_TAKEN:
            raise ServerUnavailable(
                f"Port {port} is in use. Choose another with --port, or if Prefect runs there, set {_API_URL}."
            )
        if server.stdout.readline().strip() != server_process.READY:
            raise ServerUnavailable(
                f"The local Prefect server did not start; {log} says why. If its database is damaged, delete "
                f"{folder}: it holds Prefect's history, and none of DataPro's."
            )
        if port is not None:
            write_text(folder / "url", url)
            cleanup.enter_context(FileLock(folder / "served.lock"))
        yield url


@contextmanager
def _pointing_at(url: str) -> Iterator[None]:
    os.environ[_API_URL] = url
    os.environ["no_proxy"] = ",".join(filter(None, [_not_proxied(), server_process.HOST]))
    try:
        yield
    finally:
        send_what_waits()


def _not_proxied() -> str:
    return os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""


def send_what_waits() -> None:
    """Prefect sends events and logs in the background, and would do so at exit, when our server is gone."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    EventsWorker.drain_all(timeout=server_process.STOP_SECONDS)
    APILogWorker.drain_all(timeout=server_process.STOP_SECONDS)


def require_answer() -> str:
    from prefect import get_client

    with get_client(sync_client=True) as client:
        if fault := client.api_healthcheck():
            raise ServerUnavailable(
                f"The Prefect server at {client.api_url} does not answer ({fault}). Start it, or unset {_API_URL}."
            )
        return str(client.api_url).rstrip("/")
