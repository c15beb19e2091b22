"""Prefect's settings, as environment variables. They count only if they are set before Prefect is imported."""

from datetime import timedelta
from pathlib import Path

NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
}

# The commands print their own account. The log still goes to the server.
QUIET_CONSOLE = {"PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL"}

_HEARTBEAT_SECONDS = 30  # the least that Prefect allows
RUN_HEARTBEATS = {"PREFECT_FLOWS_HEARTBEAT_FREQUENCY": str(_HEARTBEAT_SECONDS)}
# A deployment's run has then missed a heartbeat. Much longer, and a work pool would not resume in two minutes.
SILENCE = timedelta(seconds=1.5 * _HEARTBEAT_SECONDS)

_SHORTEST_RETENTION = timedelta(hours=2)  # Prefect refuses an hour or less


def own_server_settings(folder: Path, keep: timedelta, *, in_users_home: bool) -> dict[str, str]:
    """For a server that DataPro starts. Its database is the project's, unless the user has set PREFECT_HOME."""
    if in_users_home:
        return {}
    return {
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": f"sqlite+aiosqlite:///{folder / 'prefect.db'}",
        "PREFECT_SERVER_MEMO_STORE_PATH": str(folder / "memo_store.toml"),
        "PREFECT_SERVER_DATABASE_TIMEOUT": "120",  # twenty commands may share the file
        "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "true",
        "PREFECT_SERVER_SERVICES_DB_VACUUM_RETENTION_PERIOD": str(int(max(keep, _SHORTEST_RETENTION).total_seconds())),
    }
