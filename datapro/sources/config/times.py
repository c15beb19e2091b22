"""Durations and schedules as people write them."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator

_DURATION = re.compile(r"(?:every\s+)?(\d{1,6}(?:\.\d+)?)\s*([a-z]+)")
_UNITS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}
_NAMED_SCHEDULES = {"hourly": "0 * * * *", "daily": "0 0 * * *", "weekly": "0 0 * * 1"}


def parse_duration(text: object) -> timedelta:
    """`90s`, `15m`, `6 hours`, `2d` or `1 week`."""
    found = _DURATION.fullmatch(str(text).strip().lower())
    if found and found[2] != "ms":  # which is not the plural of minutes
        for unit, seconds in _UNITS.items():
            if unit.startswith(found[2].removesuffix("s") or "s"):
                return timedelta(seconds=float(found[1]) * seconds)
    raise ValueError(f"{str(text)!r} is not a duration; give a number and a unit, such as 90s, 15m, 6h or 2d")


def parse_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"{name!r} is not a time zone; give one such as UTC or Europe/Madrid") from None


@dataclass(frozen=True)
class Schedule:
    """Either a cron line or an interval."""

    cron: str | None = None
    interval: timedelta | None = None

    @classmethod
    def parse(cls, text: str) -> "Schedule":
        text = _NAMED_SCHEDULES.get(text.strip().lower(), text)
        if len(text.split()) != 5:
            try:
                interval = parse_duration(text)
            except ValueError:
                interval = None
            if not interval:
                raise ValueError(f'{text!r} is not a schedule; give "every 6h", "daily" or a cron line: "0 6 * * *"')
            return cls(interval=interval)
        from cronsim import CronSimError

        schedule = cls(cron=text)
        try:
            schedule.next_after(datetime.now(UTC), "UTC")
        except (CronSimError, StopIteration) as error:
            raise ValueError(f"{text!r} is not a cron line ({error or 'it never fires'})") from None
        return schedule

    def next_after(self, moment: datetime, zone: str) -> datetime:
        if self.interval:
            return moment + self.interval
        from cronsim import CronSim

        return next(CronSim(self.cron or "", moment.astimezone(parse_zone(zone)))).astimezone(UTC)


def _schedule_text(text: str) -> str:
    Schedule.parse(text)
    return text


ScheduleText = Annotated[str, AfterValidator(_schedule_text)]
