import email.policy
import json
from datetime import timedelta

import pytest
from aiosmtpd.controller import Controller

from datapro.jobs import alerts, channels
from datapro.jobs.batches import Batch, frame
from datapro.jobs.incidents import announce, close_incident, mute, open_incident
from datapro.jobs.learn import accept_baseline, learn_source
from datapro.jobs.repair.apply import apply_proposal
from datapro.jobs.repair.find import maintain
from datapro.jobs.run.run import run_source
from datapro.jobs.status import fleet_status
from datapro.jobs.watch import watch_fleet
from datapro.store.incidents import Trouble
from datapro_cli.demo.shop import second_design
from tests.loopback import free_port
from tests.projects import Clock, configure, external, managed, stored, teas, write_csv


@pytest.fixture
def hook(site, monkeypatch):
    monkeypatch.setattr(channels, "PAUSES", (0,))
    site.pages["*"] = "ok"
    return {"alerts": f"{site.url}/hook?channel=data"}


def messages(site):
    return [json.loads(request.body) for request in site.requests]


def run_with(project, rows):
    write_csv(project.root / "teas.csv", rows)
    run_source(project, "teas")
    return alerts.send_alerts(project, "teas")


def test_an_incident_sends_one_message_when_it_opens_is_repairable_and_closes(tmp_path, shop, site, hook):
    project = managed(tmp_path, shop, config=hook)
    shop.design = second_design
    for _ in range(3):
        shop.first += 10
        maintain(project, "teas", run_source(project, "teas").run.id)
        alerts.send_alerts(project, "teas")
    apply_proposal(project, "teas")
    alerts.send_alerts(project, "teas")
    assert [(one["source"], one["event"], one["title"]) for one in messages(site)] == [
        ("teas", "opened", "DataPro: teas returns bad data"),
        ("teas", "repair_ready", "DataPro: a repair is ready for teas"),
        ("teas", "closed", "DataPro: teas is well again"),
    ]
    assert {request.path for request in site.requests} == {"/hook?channel=data"}


def test_a_failed_alert_loses_no_run_and_is_sent_later_in_order(tmp_path, site, hook):
    project = external(tmp_path, config=hook)
    site.pages["*"] = (500, "no")
    assert "will be tried again" in run_with(project, teas(60, price=""))[0]
    assert run_with(project, teas(120))
    assert [run.status for run in stored(project).runs[:2]] == ["pass", "fail"]

    site.pages["*"], site.requests[:] = "ok", []
    assert watch_fleet(project) == watch_fleet(project) == ([], [])
    assert [one["event"] for one in messages(site)] == ["opened", "closed"]


def test_a_muted_source_is_still_checked_and_is_announced_when_the_time_is_up(tmp_path, site, hook):
    project = external(tmp_path, config=hook, now=(clock := Clock()))
    mute(project, "teas", timedelta(hours=2))
    run_with(project, teas(60, price=""))
    assert (fleet_status(project)[0].state, site.requests) == ("failing", [])
    clock.advance(hours=3)
    run_with(project, teas(120, price=""))
    assert [one["event"] for one in messages(site)] == ["opened"]


def test_a_source_that_has_not_run_when_due_is_an_incident(tmp_path, site, hook):
    project = external(tmp_path, config=hook, now=(clock := Clock()), schedule="every 6h", grace="30m")
    clock.advance(hours=6, minutes=29)
    assert watch_fleet(project) == ([], [])
    clock.advance(minutes=2)
    assert watch_fleet(project) == watch_fleet(project) == (["teas"], [])
    run_with(project, teas(60))
    assert [one["title"] for one in messages(site)] == ["DataPro: teas has not run", "DataPro: teas is well again"]


def test_runs_that_stay_too_small_to_judge_are_an_incident(tmp_path, site, hook):
    project = external(tmp_path, config=hook)
    learn_source(project, "teas", [Batch(frame(teas(rows, rows))) for rows in (60, 10, 200, 14)])
    told = []
    for first in (300, 310, 320, 330):
        run_with(project, teas(first, 4))
        told.append(len(messages(site)))
    assert [run.status for run in stored(project).runs[:4]] == ["inconclusive"] * 4
    assert told == [0, 0, 1, 1]
    accept_baseline(project, "teas")
    assert stored(project).incidents[0].closed_at


def test_an_outage_that_turns_into_bad_data_is_still_one_incident(tmp_path, site, hook):
    project = external(tmp_path, config=hook)
    (tmp_path / "teas.csv").unlink()
    run_source(project, "teas")
    run_with(project, teas(60, price=""))
    assert [incident.kind for incident in stored(project).incidents] == ["bad data"]
    assert len(site.requests) == 1


def test_slack_gets_scraped_names_as_text(tmp_path, site, hook, monkeypatch):
    monkeypatch.setattr("apprise.plugins.slack.NotifySlack.webhook_url", site.url)
    project = external(tmp_path, config={"alerts": "https://hooks.slack.com/services/T0000/B0000/abcdef"})
    rows = [row | {"<!channel> @here": row["price"]} for row in teas()]
    write_csv(tmp_path / "teas.csv", rows)
    learn_source(project, "teas")
    assert run_with(project, teas(60)) == []
    (request,) = site.requests
    sent = json.dumps(json.loads(request.body), ensure_ascii=False)
    assert request.path == "/T0000/B0000/abcdef"
    assert "‹!channel› @\u200bhere" in sent


def test_email(tmp_path):
    class Mailbox(list):
        async def handle_DATA(self, server, session, envelope):  # noqa: N802
            self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    server = Controller(mailbox := Mailbox(), hostname="127.0.0.1", port=free_port())
    server.start()
    try:
        url = f"mailto://127.0.0.1:{server.port}?from=datapro@example.com&to=team@example.com"
        assert run_with(external(tmp_path, config={"alerts": url}), teas(60, price="")) == []
    finally:
        server.stop()
    (message,) = mailbox
    assert (message["To"], message["Subject"]) == ("team@example.com", "DataPro: teas returns bad data")
    assert "datapro explain teas" in message.get_body(["plain"]).get_content()


def opened_and_closed(project, summary="No prices."):
    with project.store.writing() as db:
        open_incident(project, db, "teas", Trouble.BAD_DATA, summary)
        close_incident(project, db, "teas", "It passes.", Trouble.BAD_DATA)
    return alerts.send_alerts(project, "teas")


def taking(site, is_taken, path="*"):
    """The messages that the service has taken. It answers the others with 400."""
    taken = []

    def answer(request):
        if not is_taken(message := json.loads(request.body)):
            return 400, "refused"
        taken.append(message)
        return "ok"

    site.pages[path] = answer
    return taken


def alerting(folder, url):
    return configure(folder, {"teas": {}}, alerts=url)


def test_a_long_message_is_cut_to_the_limit_of_discord_and_keeps_both_ends(tmp_path, site, hook, monkeypatch):
    monkeypatch.setattr("apprise.plugins.discord.NotifyDiscord.notify_url", site.url)
    monkeypatch.setattr("apprise.plugins.discord.NotifyDiscord.request_rate_per_sec", 0)
    taken = taking(site, lambda message: len(message["content"]) <= 2000)
    assert opened_and_closed(alerting(tmp_path, f"discord://{'1' * 18}/{'t' * 64}"), "Lost: " + "field, " * 900) == []
    opened, closed = (message["content"] for message in taken)
    assert "Lost: field, field" in opened
    assert opened.endswith("See: datapro explain teas")
    assert "well again" in closed


def test_a_message_that_is_refused_for_its_words_arrives_without_them(tmp_path, site, hook):
    taken = taking(site, lambda message: "DROP TABLE" not in message["message"])
    assert opened_and_closed(alerting(tmp_path, site.url), "Lost: DROP TABLE") == []
    assert [message["title"] for message in taken] == ["DataPro: teas returns bad data", "DataPro: teas is well again"]
    assert "datapro status teas" in taken[0]["message"]


def test_messages_that_are_always_refused_do_not_block_later_ones(tmp_path, site, hook):
    project = alerting(tmp_path, site.url)
    taken = taking(site, lambda message: message["event"] == "closed")
    with project.store.writing() as db:
        announce(project, db, open_incident(project, db, "teas", Trouble.BAD_DATA, "No."), "repair_ready", "A", "B")
    assert "answered 400" in opened_and_closed(project)[0]
    assert [bool(alerts.send_alerts(project, "teas")) for _ in range(4)] == [True, True, False, False]
    assert [message["event"] for message in taken] == ["closed"]


def test_a_long_outage_loses_no_message(tmp_path, site, hook):
    project = alerting(tmp_path, site.url)
    site.pages["*"] = (503, "down")
    assert all(opened_and_closed(project) for _ in range(5))
    taken = taking(site, lambda message: True)
    assert alerts.send_alerts(project, "teas") == []
    assert [message["event"] for message in taken] == ["opened", "closed"] * 5


@pytest.mark.parametrize("status", [301, 307, 308])
def test_a_webhook_that_has_moved_gets_the_whole_post(tmp_path, site, hook, status):
    site.pages["/old"] = (status, "", {"Location": f"{site.url}/new"})
    taken = taking(site, lambda message: True, "/new")
    assert opened_and_closed(alerting(tmp_path, f"{site.url.replace('//', '//bot:sesame@')}/old")) == []
    assert {(one.method, one.headers["Authorization"]) for one in site.requests} == {("POST", "Basic Ym90OnNlc2FtZQ==")}
    assert taken[0] == {
        "version": "1.0",
        "title": "DataPro: teas returns bad data",
        "message": "No prices.\nSee: datapro explain teas",
        "attachments": [],
        "type": "failure",
        "source": "teas",
        "event": "opened",
        "incident": "1",
    }


@pytest.mark.parametrize(
    ("scheme", "status", "target"),
    [("http", 302, "/login"), ("http", 303, "/login"), ("http", 301, "/old-key"), ("json", 301, "/login")],
)
def test_a_redirect_is_no_receipt(tmp_path, site, hook, scheme, status, target):
    site.pages["/old-key"] = (status, "", {"Location": target})
    project = alerting(tmp_path, f"{site.url.replace('http', scheme)}/old-key")
    (fault,) = opened_and_closed(project)
    assert "old-key" not in fault
    assert {(request.method, request.path) for request in site.requests} == {("POST", "/old-key")}
    taken = taking(site, lambda message: True, "/old-key")
    assert (alerts.send_alerts(project, "teas"), len(taken)) == ([], 2)


def test_each_watch_requests_the_heartbeat_url_and_never_quotes_it(tmp_path, site, monkeypatch):
    project = configure(tmp_path, {"teas": {}}, heartbeat="${MONITOR}/check-7")
    assert "Set the environment variable MONITOR" in watch_fleet(project)[1][0]
    monkeypatch.setenv("MONITOR", f"http://127.0.0.1:{free_port()}")
    (unanswered,) = watch_fleet(project)[1]
    monkeypatch.setenv("MONITOR", site.url)
    (unknown,) = watch_fleet(project)[1]
    assert ("did not answer" in unanswered, "answered 404" in unknown) == (True, True)
    assert "check-7" not in unanswered + unknown
    site.pages["/check-7"], site.requests[:] = "OK", []
    assert watch_fleet(project) == ([], [])
    assert [(request.method, request.path) for request in site.requests] == [("GET", "/check-7")]
