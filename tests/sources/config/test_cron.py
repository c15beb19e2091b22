import asyncio
from datetime import UTC, datetime, timedelta

import pytest

import datapro_flows  # noqa: F401 (it turns Prefect's telemetry off)
from datapro.jobs.watch import watch_fleet
from datapro.sources.config.times import Schedule
from tests.projects import Clock, external

LINES = ["0 */2 * * *", "30 2 * * *", "20,40 1-3 * * *", "10,45 2 * * *", "0 6 * * SAT-SUN", "0 6 * * L5", "@daily"]
CLOCK_CHANGES = [
    ("Europe/Berlin", datetime(2026, 3, 29, 1, tzinfo=UTC)),
    ("Europe/Berlin", datetime(2026, 10, 25, 1, tzinfo=UTC)),
    ("America/Santiago", datetime(2026, 9, 6, 4, tzinfo=UTC)),  # at midnight
    ("Australia/Lord_Howe", datetime(2026, 10, 3, 15, 30, tzinfo=UTC)),  # by half an hour
]


@pytest.mark.parametrize(("zone", "change"), CLOCK_CHANGES)
@pytest.mark.parametrize("line", LINES)
def test_a_run_is_due_when_prefect_schedules_it(line, zone, change):
    from prefect.server.schemas.schedules import CronSchedule

    scheduled = asyncio.run(CronSchedule(cron=line, timezone=zone).get_dates(20, change - timedelta(hours=4)))
    firings = sorted(datetime.fromtimestamp(date.timestamp(), UTC) for date in scheduled)
    for moment in (change + timedelta(minutes=minutes) for minutes in range(-180, 180, 10)):
        assert Schedule.parse(line).next_after(moment, zone) == next(date for date in firings if date > moment)


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ("0 6 * * 5L", "write '0 6 * * L5'"),
        ("0 6 LW * *", "is not a cron line"),
        ("0 0 31 2 *", "Prefect would never run it"),
        ("R * * * *", "cannot be random"),
        ("H * * * *", "is not a cron line"),
        ("@reboot", "is not a cron line"),
        ("0 0 6 * * *", "is not a schedule"),
    ],
)
def test_a_line_that_cannot_be_served_is_refused(line, told):
    with pytest.raises(ValueError) as refusal:
        Schedule.parse(line)
    assert told in str(refusal.value)


def test_the_hour_that_the_clocks_repeat_opens_no_incident(tmp_path):
    clock = Clock(datetime(2026, 10, 25, 0, 1, tzinfo=UTC))  # the first 02:01 in Berlin; the next run is at 04:00
    project = external(tmp_path, config={"timezone": "Europe/Berlin"}, now=clock, schedule="0 */2 * * *")
    clock.advance(hours=3, minutes=50)
    assert watch_fleet(project) == ([], [])
    clock.advance(minutes=10)
    assert watch_fleet(project) == (["teas"], [])
