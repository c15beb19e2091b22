"""A source and the three kinds of place to which it can publish."""

import os
import shutil
import time
from dataclasses import dataclass
from pathlib import Path

from datapro.jobs.run.run import run_source
from tests.databases import execute
from tests.projects import read_csv, write_csv


@dataclass
class Target:
    folder: Path
    url: str | None

    @property
    def publish(self):
        return {"sql": self.url} if self.url else {"file": "out/{run}.csv"}

    def codes(self):
        """Of all that was published, sorted."""
        if self.url:
            return sorted(code for (code,) in execute(self.url, "SELECT code FROM teas"))
        return codes(*map(read_csv, self.folder.glob("out/*.csv")))


def codes(*batches):
    return sorted(row["code"] for rows in batches for row in rows)


def run_with(project, rows, name="teas"):
    write_csv(project.root / f"{name}.csv", rows)
    return run_source(project, name)


def export(project, name, rows, *, age=0):
    """A file of the glob in/*.csv, written so many seconds ago."""
    os.utime(write_csv(project.root / "in" / name, rows), (time.time() - age,) * 2)


def backed_up(project):
    """Gives the function that restores the state folder."""
    backup = shutil.copytree(project.state_folder, project.root / "backup")

    def restore():
        shutil.rmtree(project.state_folder)
        shutil.copytree(backup, project.state_folder)

    return restore
