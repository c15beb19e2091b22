"""Projects, exports and a clock for the tests of jobs, flows and commands."""

import csv
import json
import sys
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from click.testing import CliRunner

from datapro.jobs.batches import frame
from datapro.jobs.induce import induce_from_examples
from datapro.jobs.learn import learn_source
from datapro.sources.project import Project
from datapro.store import incidents, repairs, runs, sources
from datapro_cli.demo.shop import Tea
from datapro_cli.main import main

DATAPRO = [sys.executable, "-m", "datapro_cli"]


@dataclass
class Clock:
    at: datetime = datetime(2026, 3, 2, 6, tzinfo=UTC)

    def __call__(self):
        self.at += timedelta(milliseconds=1)
        return self.at

    def advance(self, **period):
        self.at += timedelta(**period)


def teas(first=0, count=60, **changed):
    """Sound rows, with `changed` fields set to one value in all of them."""
    return [Tea.numbered(number).record | changed for number in range(first, first + count)]


def write_csv(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return [{name: cell for name, cell in row.items() if name[0] != "_"} for row in csv.DictReader(file)]


def configure(folder, sources, *, now=None, **config):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "datapro.yaml").write_text(json.dumps({**config, "sources": sources}, indent=1))
    return Project(folder, now=now) if now else Project(folder)


def external(folder, *, config=None, now=None, **settings):
    """A project whose source `teas` has learned from its file, teas.csv."""
    project = configure(folder, {"teas": {"file": "teas.csv", **settings}}, now=now, **config or {})
    write_csv(folder / "teas.csv", teas())
    learn_source(project, "teas")
    return project


def managed(folder, shop, *, config=None, now=None, **settings):
    """A project whose source `teas` has a wrapper for the shop, and publishes each run to a file of its own."""
    source = {"pages": shop.page_urls, "fetch": {"retries": 0}, "publish": {"file": "out/{run}.csv"}, **settings}
    project = configure(folder, {"teas": source}, now=now, **config or {})
    induce_from_examples(project, "teas", frame([tea.record for tea in shop.teas[:3]]))
    return project


def published(project):
    """The rows of each published run, oldest first."""
    return [read_csv(path) for path in sorted(project.root.glob("out/*.csv"), key=lambda path: int(path.stem))]


@dataclass
class Stored:
    state: sources.SourceState
    runs: list
    incidents: list
    repairs: list


def stored(project, name="teas"):
    """What the store holds of a source, newest first."""
    with project.store.reading() as db:
        return Stored(sources.state(db, name), *(table.recent(db, name) for table in (runs, incidents, repairs)))


def datapro(*args, **options):
    """The real command, in this process."""
    return CliRunner().invoke(main, [str(arg) for arg in args], prog_name="datapro", **options)
