"""Telling an outside monitor that the scheduler is alive."""

from datapro.errors import DataProError
from datapro.jobs.channels import REPLY_SECONDS
from datapro.secrets import resolve
from datapro.sources.project import Project


def send_heartbeat(project: Project) -> list[str]:
    """Request the `heartbeat:` URL, if there is one. Gives what went wrong, without the URL, which is a secret."""
    if project.config.heartbeat is None:
        return []
    import requests

    try:
        with requests.get(resolve(project.config.heartbeat), timeout=REPLY_SECONDS, stream=True) as reply:
            if reply.ok:
                return []
            cause = f"It answered {reply.status_code}. Check the URL and the monitor."
    except DataProError as error:
        cause = str(error)
    except (requests.RequestException, ValueError) as error:
        cause = f"It did not answer ({type(error).__name__}). Check the URL and the monitor."
    return [f"The `heartbeat:` URL failed. {cause}"]
