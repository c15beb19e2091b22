"""The committed versions of a scraper's output, as its past runs."""

from dataclasses import dataclass
from pathlib import Path

from datapro.documents import conflict_line
from datapro.jobs.batches import Batch
from datapro.progress import counting
from datapro.sources.config.model import Source
from datapro.sources.git_history import past_versions
from datapro.sources.limits import TableUnreadable
from datapro.sources.readers.tables import parse_table
from datapro.sources.readers.tidying import notes_on
from datapro.wording import counted

_SHORT_COMMIT = 7  # characters, as git shows them


@dataclass(frozen=True)
class PastRuns:
    batches: list[Batch]  # oldest first
    notes: list[str]


def read_past_runs(source: Source, path: Path, most: int) -> PastRuns:
    """A version that is no table, such as a committed error page, is left out with a note."""
    versions, has_earlier = past_versions(path, most)
    batches, faults = [], []
    for version in counting(versions, "Reading", len(versions)):
        content, origin = version.read(), f"{version.commit[:_SHORT_COMMIT]} of {version.at:%Y-%m-%d %H:%M}"
        try:
            if conflict_line(content.decode("latin-1")):
                raise TableUnreadable(f"Cannot read {version.path}: it has git's conflict markers.")
            records = parse_table(content, version.path, source.read)
        except TableUnreadable as error:
            faults.append(f"{origin} was left out. {error}")
        else:
            batches.append(Batch(records, origin=origin, notes=notes_on(records), at=version.at))
    if not batches:
        raise TableUnreadable(f"No committed version of {path} is a table. {faults[-1]}")
    more = f"Only the last {counted(most, 'version')} of {path} were read. For more, raise --last."
    return PastRuns(batches, [*faults, *[more] * has_earlier])
