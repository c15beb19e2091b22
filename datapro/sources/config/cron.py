"""Cron lines, read by the parser that Prefect schedules with."""

import functools
import importlib.util
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from datapro.errors import DataProError

_PARSER = "_vendor/croniter/croniter.py"  # in Prefect's folder
_LONGEST_CLOCK_CHANGE = timedelta(hours=3)  # with room to spare: summer time is two hours at most
_RANDOM_FIELD = re.compile(r"(?i)(?:^|[\s,])r")  # it has no time at which it is due
_LAST_WEEKDAY = re.compile(r"(?i)\b(\d)L\b")


@functools.lru_cache(maxsize=1024)  # the sources of a fleet share a few schedules
def require_cron(line: str) -> None:
    """Raise a ValueError for a line that Prefect would refuse, or never run."""
    try:
        if _RANDOM_FIELD.search(line):
            raise ValueError("a field cannot be random")
        next(_wall_times(line, datetime.now(UTC)))
    except ValueError as error:
        cause = "Prefect would never run it" if isinstance(error, _parser().CroniterBadDateError) else str(error)
        respelled = _LAST_WEEKDAY.sub(r"L\1", line)
        way_out = f"write {respelled!r}" if respelled != line else "give minute, hour, day, month and weekday"
        raise ValueError(f"{line!r} is not a cron line ({cause}); {way_out}") from None


def next_firing(line: str, moment: datetime, zone: ZoneInfo) -> datetime:
    """As in Prefect, a time that the clocks repeat fires the first time only, and one that they skip fires late."""
    moment = moment.astimezone(UTC)
    offset = min(at.astimezone(zone).utcoffset() or timedelta() for at in (moment, moment - _LONGEST_CLOCK_CHANGE))
    later = []
    for wall in _wall_times(line, moment + offset):
        firing = wall.replace(tzinfo=zone).astimezone(UTC)
        if firing > moment:
            later.append(firing)
            if firing.astimezone(zone).replace(tzinfo=None) == wall:  # a skipped time may fire after the next one
                break
    return min(later)


def _wall_times(line: str, after: datetime) -> Iterator[datetime]:
    times = _parser().croniter(line, after.replace(tzinfo=None, microsecond=0))
    while True:
        yield times.get_next(datetime)


@functools.cache
def _parser() -> Any:
    """Loaded from its file, which needs nothing else of Prefect. Importing Prefect would cost `check` seconds."""
    prefect = importlib.util.find_spec("prefect")
    path = Path(prefect.origin).parent / _PARSER if prefect and prefect.origin else None
    spec = importlib.util.spec_from_file_location("croniter", path) if path and path.exists() else None
    if spec is None or spec.loader is None:
        raise DataProError(f"The installed Prefect has no {_PARSER} to read a cron line with. Install prefect 3.9.")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
