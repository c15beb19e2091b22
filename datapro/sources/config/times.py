"""Durations and schedules as people write them."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator

from datapro.sources.config.cron import next_firing, require_cron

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
        if len(text.split()) == 5 or text.startswith("@"):  # Prefect reads a sixth field as seconds, unlike Quartz
            require_cron(text)
            return cls(cron=text)
        try:
            interval = parse_duration(text)
        except ValueError:
            interval = None
        if not interval:
            raise ValueError(f'{text!r} is not a schedule; give "every 6h", "daily" or a cron line: "0 6 * * *"')
        return cls(interval=interval)

    def next_after(self, moment: datetime, zone: str) -> datetime:
        return moment + self.interval if self.interval else next_firing(self.cron or "", moment, parse_zone(zone))


def _schedule_text(text: str) -> str:
    Schedule.parse(text)
    return text


ScheduleText = Annotated[str, AfterValidator(_schedule_text)]
