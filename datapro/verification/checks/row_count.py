"""The size of a run beside those of past runs: no rows, too few to judge, rows lost, and rows per page."""

import math
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import pairwise
from statistics import median

from datapro.verification.baseline.runs import Cadence, RunSummary
from datapro.verification.checks.inputs import TableRun
from datapro.verification.checks.rhythm import at_like_times
from datapro.verification.checks.small_runs import FEW_ROWS
from datapro.verification.finding import Finding, Severity, contrast
from datapro.verification.statistics import STEADY_TREND, Strictness, surprise, trend
from datapro.wording import counted, number

FEWEST_ROWS = 5  # with fewer, even half the rows can be wrong by chance
_LATEST_RUNS = 20  # three weeks of daily runs: long enough to hold weekends, short enough to follow a season
_CREEPING_RUNS = 40  # a slower loss cannot be told from a change of season, and is only a warning
_CREPT = 0.5  # of the earlier size; catalogues thin out by less for honest reasons
_SUNK = 0.15  # of the rows; each time that so many more are lost little by little is worth a warning
_FEWEST_FALLS = 6  # in a row: a coin falls so once in 64 times
_UNSEEN_SPREAD = 6  # three runs' range is doubled, and the doubt fades with more runs
_RUNS_TO_KNOW_SIZE = 3  # one or two exports do not say how large a run should be
_USUAL_SIZE_DEVIATION = 0.08  # of the logarithm of a row count, until runs tell better
_LEAST_SHRINKAGE = 0.25  # a page lost of four fails the run
_NOTABLE_SHRINKAGE = 0.1  # a page lost of ten is a warning, where the size is steady
_QUIET_NEIGHBOUR = 4  # where runs have about this many rows, none will come some day
_STEADY = 0.6  # the smallest of some sizes, as a share of the largest
_CLOCKWORK = 0.02  # sizes so close come from a timer or a page size, and not from how much has happened
_MOSTLY = 0.75  # of the runs
_PACED = 60  # seconds; runs closer than this were replayed, and their times say nothing
_DRIED_UP = 0.1  # of the smallest run; a holiday leaves a steady feed more than this
_ENDLESS_SILENCE = 0.001  # the chance of a quiet spell, below which it fails


def no_rows(cadence: Cadence, incremental: bool) -> Iterator[Finding]:
    counts = [run.rows for run in cadence.history]
    silent = cadence.still + 1 if counts[-1] == 0 else 0
    earlier = counts[: max(1, len(counts) - silent)]
    expected, is_known = _usual_rows(earlier), len(earlier) >= _RUNS_TO_KNOW_SIZE
    may_be_quiet = (
        _has_quiet_runs(earlier, incremental)
        or (is_known and median(earlier) <= _QUIET_NEIGHBOUR)
        or (incremental and (not is_known or min(earlier) < FEW_ROWS))
    )
    quiet_share = earlier.count(0) / len(earlier)
    if not may_be_quiet:
        yield contrast("no_rows", None, "the run has no rows", expected)
    elif silent >= 2 * (cadence.longest_still + 1) and max(quiet_share, 0.5) ** (silent + 1) < _ENDLESS_SILENCE:
        found = f"{silent + 1} runs in a row have had no rows"
        yield contrast("no_rows", None, found, expected)


def _has_quiet_runs(counts: Sequence[int], incremental: bool) -> bool:
    """Whether runs without rows are normal. One among the full runs of a snapshot was an accident."""
    if incremental or median(counts) < FEW_ROWS:
        return 0 in counts
    return counts[-_CREEPING_RUNS:].count(0) > 1


def _usual_rows(counts: Sequence[int]) -> str:
    if min(counts) == max(counts):
        return f"a run had {counted(counts[0], 'row')}"
    return f"runs had {min(counts):,} to {max(counts):,} rows"


def too_few(new: TableRun) -> Iterator[Finding]:
    cadence, now, incremental = new.whole.cadence, new.now, new.whole.is_incremental
    if now.rows < FEW_ROWS:
        # Where such runs are the norm they must be able to pass, or the source could never be called healthy.
        can_pass = now.rows >= FEWEST_ROWS or incremental or any(run.rows < FEW_ROWS for run in cadence.history)
        found = counted(now.rows, "row")
        message = f"With {found}, only a plain fault would show."
        yield Finding("too_few_rows", None, "info" if can_pass else "warning", message, f"{FEW_ROWS} rows", found)


def _is_far(past: Sequence[float], now: float, strictness: Strictness, noise: float) -> bool:
    """Whether a size is beyond every past one, by enough to matter and by more than they vary."""
    if min(past) <= now <= max(past):
        return False
    nearest = min(median(past), *past[-3:]) if now < min(past) else max(median(past), *past[-3:])
    if min(now / nearest, nearest / now) > (1 - _LEAST_SHRINKAGE) ** strictness.effect:
        return False
    logs = [math.log(size) for size in past]
    # A few runs that differ at all may be the narrow part of a wide range.
    doubt = _UNSEEN_SPREAD * (max(logs) - min(logs)) / len(logs)
    deviation = math.hypot(_USUAL_SIZE_DEVIATION, noise, doubt)
    return surprise(logs, math.log(now), usual_deviation=deviation) < strictness.alpha * 10


def row_count(new: TableRun) -> Iterator[Finding]:
    cadence, now, strictness, incremental = new.whole.cadence, new.now, new.strictness, new.whole.is_incremental
    counts = [run.rows for run in cadence.history]
    if new.is_accepted or _has_quiet_runs(counts, incremental) or not (counts := list(filter(None, counts))):
        return
    found, severity = f"the run has {counted(now.rows, 'row')}", _loss_severity(incremental)
    alike = [run.rows for run in at_like_times(cadence.history, now)]
    latest = [*(run.rows for run in cadence.since_accepted[-_CREEPING_RUNS:] if run.rows), now.rows]
    if alike and (1 - _LEAST_SHRINKAGE) * min(alike) <= now.rows <= max(alike) < _CREPT * counts[-1]:
        return  # it is small, as it always is at this time
    if len(counts) < _RUNS_TO_KNOW_SIZE and not incremental and min(counts) / 2 >= max(FEW_ROWS, now.rows + 1):
        expected, severity = _usual_rows(counts), "critical" if _is_remnant(new) else "warning"
    elif incremental and now.rows < _least_of_feed(cadence, counts) * _share_of_interval(cadence, now):
        expected, severity = _usual_rows(counts[-_LATEST_RUNS:]), "critical"
    elif _is_far(counts[-_LATEST_RUNS:], now.rows, strictness, 1 / math.sqrt(median(counts))):
        expected = _usual_rows(counts[-_LATEST_RUNS:])
        # What the source has done before is no sign of breakage.
        is_lost = now.rows < (1 - _LEAST_SHRINKAGE) * min(counts)
        severity = "info" if len(counts) < _RUNS_TO_KNOW_SIZE else severity if is_lost else "warning"
    elif start := _steady_loss(latest):
        expected = f"a run had {start:,}, and nearly every run since has had fewer than the one before"
    elif not incremental and _is_sinking(latest):
        expected, severity = f"a run had {max(latest):,}, and runs have been shrinking since", "warning"
    elif cadence.recent and now.rows < _CREPT * min(learned := [r.rows for r in cadence.anchor if r.rows], default=0):
        expected, severity = _usual_rows(learned) + " when it was learned", "warning"
    elif not incremental and _is_notably_short(counts[-_LATEST_RUNS:], now.rows):
        expected, severity = _usual_rows(counts[-_LATEST_RUNS:]), "warning"
    elif _is_steady(alike) and now.rows < _CREPT * min(alike):
        expected, severity = _usual_rows(alike) + " at such a time", "warning"
    else:
        return
    yield contrast("row_count", None, found, expected, severity=severity)


def _least_of_feed(cadence: Cadence, counts: Sequence[int]) -> float:
    """The fewest rows that a sound run of an incremental source may have."""
    latest, usual = counts[-_LATEST_RUNS:], median(counts[-_LATEST_RUNS:])
    regular = [count for count in latest if abs(count - usual) <= _CLOCKWORK * usual]
    if _is_steady(regular) and len(regular) >= _MOSTLY * len(latest):
        return min(_CREPT * usual, (1 - _LEAST_SHRINKAGE) * min(run.rows for run in cadence.anchor))
    return _DRIED_UP * min(counts) if _is_steady(latest) else 0


def _share_of_interval(cadence: Cadence, now: RunSummary) -> float:
    """How much of the usual time between runs has passed. A run that comes early has less that is new."""
    times = [datetime.fromisoformat(run.at).timestamp() for run in (*cadence.history[-_LATEST_RUNS:], now) if run.at]
    gaps = [after - before for before, after in pairwise(times)]
    is_paced = now.at and gaps and median(gaps) > _PACED and gaps[-1] > 0
    return min(1.0, gaps[-1] / median(gaps)) if is_paced else 1.0


def _is_steady(counts: Sequence[int]) -> bool:
    return len(counts) >= _RUNS_TO_KNOW_SIZE and min(counts) >= max(2 * FEW_ROWS, _STEADY * max(counts))


def _is_remnant(new: TableRun) -> bool:
    """Whether the rows are what is left of the known items, and not another batch of the same source."""
    items = new.whole.items
    expected = len(items) * new.now.rows / new.whole.cadence.history[-1].rows if len(items) else 0
    return expected >= FEW_ROWS and len(items.recognised(new.table)[0]) >= _STEADY * expected


def _is_notably_short(counts: Sequence[int], rows: int) -> bool:
    least_loss = max(FEW_ROWS, _NOTABLE_SHRINKAGE * min(counts), 2 * (max(counts) - min(counts)))
    return len(counts) >= _RUNS_TO_KNOW_SIZE and rows <= min(counts) - least_loss


def _loss_severity(incremental: bool) -> Severity:
    return "warning" if incremental else "critical"


def _steady_loss(counts: Sequence[int]) -> int | None:
    """The size from which runs have shrunk step by step. A catalogue that thins out also gains now and then."""
    start = max(range(len(counts)), key=lambda at: (counts[at], at))
    steps = [after - before for before, after in pairwise(counts[start:])]
    falls = sum(step < 0 for step in steps)
    is_steady = falls >= _FEWEST_FALLS and falls >= 0.9 * len(steps)
    return counts[start] if is_steady and counts[-1] <= (1 - _LEAST_SHRINKAGE) * counts[start] else None


def _is_sinking(counts: Sequence[int]) -> bool:
    """Whether a slow loss has passed another mark. So a source that really shrinks is not warned of in each run."""
    if len(counts) <= _FEWEST_FALLS:
        return False
    before, now = ((1 - size / max(counts)) // _SUNK for size in (min(counts[:-1]), counts[-1]))
    return now > before and trend(counts) <= -STEADY_TREND


def rows_per_page(new: TableRun) -> Iterator[Finding]:
    cadence, now, strictness, incremental = new.whole.cadence, new.now, new.strictness, new.whole.is_incremental
    runs = [(run.rows, run.pages) for run in cadence.history[-_LATEST_RUNS:] if run.pages and run.rows]
    if (
        new.is_accepted
        or not now.pages
        or not runs
        or _has_quiet_runs([run.rows for run in cadence.history], incremental)
    ):
        return
    if now.pages == 1 and (len(runs) < _RUNS_TO_KNOW_SIZE or all(pages == 1 for _, pages in runs)):
        return  # one page's rows are the row count
    # The last page of a list is rightly short, so each side is given the benefit of one page less.
    rates, fullest_rates = ([rows / max(1, pages - short) for rows, pages in runs] for short in (0, 1))
    fullest = now.rows / max(1, now.pages - 1)
    shrank = fullest < min(rates) and _is_far(rates, fullest, strictness, 0.0)
    rate = now.rows / now.pages
    if shrank or (rate > max(fullest_rates) and _is_far(fullest_rates, rate, strictness, 0.0)):
        severity = _loss_severity(incremental) if shrank else "warning"
        found = f"{counted(now.pages, 'page')} gave {number(rate)} rows each"
        expected = f"a page gave about {number(median(rates))}"
        yield contrast("rows_per_page", None, found, expected, severity=severity)
