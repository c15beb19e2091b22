"""Sending the alerts that wait in the store, through Apprise."""

import logging
import re
import time
from urllib.parse import parse_qsl, urlencode, urlsplit

from datapro.errors import DataProError
from datapro.secrets import redact, resolve
from datapro.sources.project import Project
from datapro.steps import StepEnding, run_step
from datapro.store import outbox
from datapro.store.outbox import Alert
from datapro.wording import counted, printable

# A second try gets past a blip. After it the alert waits for the source's next run, or for the watch.
PAUSES = (0.0, 1.0)

# Summaries quote field names and errors, which a site can choose. Chat services would read these as mentions or links.
_MARKUP = str.maketrans("<>", "‹›")
_MENTION = re.compile(r"(?<!\S)@(?=\w)")
_NOTHING_WAITS = StepEnding("No alert is waiting.", "skipped")


class AlertFailed(DataProError):
    """An alert was not delivered."""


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
    faults: dict[str, str] = {}
    with project.store.lock(f"alerts of {name}"):
        with project.store.reading() as db:
            waiting = outbox.unsent(db, name)
        for alert in waiting:
            if alert.channel not in channels:  # taken out of datapro.yaml since
                with project.store.writing() as db:
                    outbox.drop(db, alert)
            elif alert.channel not in faults:  # a closing message must not overtake the opening one
                try:
                    _deliver(channels[alert.channel], alert)
                except DataProError as error:
                    position = list(channels).index(alert.channel) + 1
                    faults[alert.channel] = f"Alert URL {position} failed, and will be tried again. {error}"
                with project.store.writing() as db:
                    outbox.note_attempt(db, alert, sent_at=None if alert.channel in faults else project.now())
    if faults:
        raise AlertsUnsent(list(faults.values()))
    return sum(alert.channel in channels for alert in waiting)


def _deliver(written: str, alert: Alert) -> None:
    import apprise

    logging.getLogger("apprise").setLevel(logging.CRITICAL)  # its messages quote the URL, which is the secret
    url = resolve(written)
    service = apprise.Apprise.instantiate(url) or apprise.Apprise.instantiate(_as_webhook(url, alert))
    if service is None:
        raise AlertFailed("It is neither an http(s) webhook nor a URL that Apprise knows. Check `alerts:`.")
    messenger = apprise.Apprise(service)
    kind = {"opened": apprise.NotifyType.FAILURE, "closed": apprise.NotifyType.SUCCESS}
    for pause in PAUSES:
        time.sleep(pause)
        if messenger.notify(
            title=_inert(alert.title),
            body=_inert(alert.body),
            notify_type=kind.get(alert.event, apprise.NotifyType.INFO),
            body_format=apprise.NotifyFormat.TEXT,
        ):
            return
    raise AlertFailed(f"{service.service_name} did not take the message. Check the URL and the service.")


def _as_webhook(url: str, alert: Alert) -> str:
    """A plain http(s) URL in Apprise's notation for a JSON POST: `-` passes a parameter on, `:` adds to the body."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return url
    if parts.scheme not in ("http", "https"):
        return url
    query = [(f"-{name}", value) for name, value in parse_qsl(parts.query, keep_blank_values=True)]
    query += [(":source", alert.source), (":event", alert.event), (":incident", str(alert.incident_id))]
    return parts._replace(scheme=parts.scheme.replace("http", "json"), query=urlencode(query, safe=":")).geturl()


def _inert(text: str) -> str:
    lines = map(printable, redact(text).translate(_MARKUP).splitlines())
    return _MENTION.sub("@\u200b", "\n".join(lines))
