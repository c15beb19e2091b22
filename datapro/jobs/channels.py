"""Delivering one alert to one URL: a webhook, or a service that Apprise knows."""

import logging
import re
import time
from collections.abc import Callable
from urllib.parse import urljoin, urlsplit

from datapro.errors import DataProError
from datapro.secrets import redact, resolve
from datapro.store.outbox import Alert
from datapro.wording import printable, shortened

# A second try gets past a blip. After it the alert waits for the source's next run, or for the watch.
PAUSES = (0.0, 1.0)
REPLY_SECONDS = 10  # a service that is slower is down, and the run should not wait for it
_MOST_REDIRECTS = 5  # more is a loop
_SHORTEST_BODY = 40  # characters; where a title leaves less, Apprise cuts the two together
_BESIDE_TITLE = 20  # characters that a service's limit loses to line breaks and markup

# Summaries quote field names and errors, which a site can choose. Chat services would read these as mentions or links.
_MARKUP = str.maketrans("<>", "‹›")
_MENTION = re.compile(r"(?<!\S)@(?=\w)")
_KINDS = {"opened": "failure", "closed": "success"}


class AlertFailed(DataProError):
    """An alert was not delivered. The message never quotes the URL, which is the secret."""


def deliver(written: str, alert: Alert) -> None:
    """A service may refuse a message for its size or its words, so the last try has none of the scraped text."""
    send = _sender(resolve(written), alert)
    brief = f"The whole message could not be sent. See: datapro status {alert.source}"
    for pause in PAUSES:
        time.sleep(pause)
        if not (fault := send(_inert(alert.body))):
            return
    if send(brief):
        raise AlertFailed(fault)


def _sender(url: str, alert: Alert) -> Callable[[str], str | None]:
    """What sends a body under the alert's title, and gives the fault if there is one."""
    import apprise

    logging.getLogger("apprise").setLevel(logging.CRITICAL)  # its messages quote the URL
    title, kind = _inert(alert.title), _KINDS.get(alert.event, "info")
    # Apprise would follow a redirect with an empty GET, and take the answer for a receipt.
    service = apprise.Apprise.instantiate(url, asset=apprise.AppriseAsset(http_redirects=False))
    if service is None:
        if not re.match("(?i)https?://", url):
            raise AlertFailed("It is neither an http(s) webhook nor a URL that Apprise knows. Check `alerts:`.")
        about = {"source": alert.source, "event": alert.event, "incident": str(alert.incident_id)}
        document = {"version": "1.0", "title": title, "attachments": [], "type": kind} | about
        return lambda body: _post(url, document | {"message": body})

    is_split = service.overflow_mode == apprise.OverflowMode.SPLIT  # the URL asks for several messages
    if not is_split:
        service.overflow_mode = apprise.OverflowMode.TRUNCATE
    room = max(service.body_maxlen - len(title) - _BESIDE_TITLE, _SHORTEST_BODY)

    def notify(body: str) -> str | None:
        body = body if is_split else shortened(body, room)  # its last line says what to do
        if apprise.Apprise(service).notify(body, title, notify_type=kind, body_format=apprise.NotifyFormat.TEXT):
            return None
        return f"{service.service_name} did not take the message. Check the service, and that the URL has not moved."

    return notify


def _post(url: str, document: object) -> str | None:
    import requests

    try:
        for _ in range(_MOST_REDIRECTS):
            with requests.post(url, json=document, timeout=REPLY_SECONDS, allow_redirects=False, stream=True) as reply:
                status = reply.status_code
            if not reply.is_redirect:
                return None if status // 100 == 2 else f"The webhook answered {status}. Check the URL and the service."
            target = urljoin(url, reply.headers["Location"])
            if not _may_follow(status, url, target):
                break
            url = _with_login_of(url, target)
    except (requests.RequestException, ValueError) as error:
        return f"The webhook did not answer ({type(error).__name__}). Check the URL and the service."
    return f"The webhook answered with a redirect ({status}). Put the address that takes the POST in `alerts:`."


def _may_follow(status: int, url: str, target: str) -> bool:
    """307 and 308 ask for the POST again, and 301 tells of a move. 302 and 303 often lead to a page to log in on."""
    old, new = urlsplit(url), urlsplit(target)
    keeps_encryption = new.scheme in ("https", old.scheme)
    return keeps_encryption and (status in (307, 308) or (status == 301 and new.hostname == old.hostname))


def _with_login_of(url: str, target: str) -> str:
    """A user and password stay with their host."""
    old, new = urlsplit(url), urlsplit(target)
    login, at, _ = old.netloc.rpartition("@")
    is_kept = new.hostname == old.hostname and new.port == old.port and "@" not in new.netloc
    return new._replace(netloc=f"{login}{at}{new.netloc}").geturl() if is_kept else target


def _inert(text: str) -> str:
    lines = map(printable, redact(text).translate(_MARKUP).splitlines())
    return _MENTION.sub("@\u200b", "\n".join(lines))
