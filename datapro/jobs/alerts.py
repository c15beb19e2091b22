"""Sending the alerts that wait in the store."""

from datapro.errors import DataProError
from datapro.jobs.channels import deliver
from datapro.sources.project import Project
from datapro.steps import StepEnding, run_step
from datapro.store import outbox
from datapro.store.outbox import Alert
from datapro.wording import counted

# A message that has failed this often may be one that the service will never take, so a later one is tried.
ATTEMPTS_IN_ORDER = 3
_NOTHING_WAITS = StepEnding("No alert is waiting.", "skipped")


class AlertsUnsent(DataProError):
    """Some of a source's alerts still wait. There is one fault for each URL."""

    def __init__(self, faults: list[str]) -> None:
        super().__init__(" ".join(faults))
        self.faults = faults


def send_alerts(project: Project, name: str) -> list[str]:
    """Send a source's waiting alerts in order, and say what went wrong with any. Those stay for the next try.

    An alert is marked when it is delivered, so a retry sends only the others.
    """
    with project.store.reading() as db:
        is_idle = not outbox.unsent(db, name)
    try:
        run_step(
            "alert",
            lambda: 0 if is_idle else _send_waiting(project, name),
            ending=lambda sent: StepEnding(f"Sent {counted(sent, 'alert')}.") if sent else _NOTHING_WAITS,
            retry_if=lambda error: isinstance(error, AlertsUnsent),
            is_branch=True,
            is_idle=is_idle,
        )
    except AlertsUnsent as unsent:
        return unsent.faults
    return []


def _send_waiting(project: Project, name: str) -> int:
    channels = project.config.channels(name)
    faults, sent = [], 0
    with project.store.lock(f"alerts of {name}"):
        with project.store.writing() as db:
            waiting = outbox.unsent(db, name)
            outbox.drop(db, [alert for alert in waiting if alert.channel not in channels])  # taken out of datapro.yaml
        for position, (channel, url) in enumerate(channels.items(), 1):
            queue = [alert for alert in waiting if alert.channel == channel]
            try:
                while queue:
                    queue = queue[queue.index(_send_next(project, url, queue)) + 1 :]
                    sent += 1
            except DataProError as error:
                faults.append(f"Alert URL {position} failed, and will be tried again. {error}")
    if faults:
        raise AlertsUnsent(faults)
    return sent


def _send_next(project: Project, url: str, queue: list[Alert]) -> Alert:
    """Send the oldest alert, or a later one in its place. Gives the one that was sent."""
    oldest, *later = queue
    try:
        return _send(project, url, oldest, overtaken=[])
    except DataProError:
        if not later or oldest.attempts + 1 < ATTEMPTS_IN_ORDER:
            raise
    least_tried = min(later, key=lambda alert: alert.attempts)  # only one, since each may wait for a dead service
    return _send(project, url, least_tried, overtaken=queue[: queue.index(least_tried)])


def _send(project: Project, url: str, alert: Alert, *, overtaken: list[Alert]) -> Alert:
    """Alerts that it overtakes are given up: an opening message must not follow the closing one."""
    try:
        deliver(url, alert)
    except DataProError:
        with project.store.writing() as db:
            outbox.note_attempt(db, alert, sent_at=None)
        raise
    with project.store.writing() as db:
        outbox.note_attempt(db, alert, sent_at=project.now())
        outbox.drop(db, overtaken)
    return alert
