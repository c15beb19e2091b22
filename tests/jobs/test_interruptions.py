import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from datapro.jobs.repair.find import maintain
from datapro.jobs.run.run import run_source
from datapro.sources.project import Project
from datapro_cli.demo.shop import second_design
from tests.projects import external, managed, published, stored, teas, write_csv

PUBLISH = {"file": "out/{run}.csv"}


def before_learn(folder, shop):
    project = external(folder, publish=PUBLISH)
    write_csv(folder / "teas.csv", teas(100))
    return project, teas(100)


def before_accept(folder, shop):
    project = external(folder, publish=PUBLISH)
    in_euros = [row | {"price": f"{row['price'][1:]} EUR"} for row in teas()]
    write_csv(folder / "teas.csv", in_euros)
    assert run_source(project, "teas").run.status == "fail"
    return project, in_euros


def before_apply(folder, shop):
    project = managed(folder, shop)
    shop.design = second_design
    for _ in range(2):
        assert run_source(project, "teas").run.status == "fail"
    assert maintain(project, "teas").attempt.repair.state == "proposed"
    return project, [tea.record for tea in shop.teas]


def decisions(project):
    held = stored(project)
    return (
        held.state.baseline_version,
        held.state.wrapper_version,
        [incident.closed_at is None for incident in held.incidents],
        [repair.state for repair in held.repairs],
        any(run.kind == "recovery" for run in held.runs),
        sum(run.kind != "recovery" for run in held.runs),
    )


def contents(project):
    """All that the next job can meet, but for the times of day."""
    with closing(sqlite3.connect(project.store.name)) as db:
        dump = re.sub(r"\d\d:\d\d:\d\d(\.\d+)?", "", "\n".join(db.iterdump()))
    files = [path for path in sorted(project.root.rglob("*")) if path.is_file()]
    others = [path for path in files if not str(path).startswith(project.store.name)]
    return dump, *(path.relative_to(project.root) for path in files), *map(Path.read_bytes, others)


@pytest.mark.parametrize(
    ("job", "prepare", "publications"),
    [("learn", before_learn, 1), ("run", before_learn, 2), ("accept", before_accept, 2), ("apply", before_apply, 3)],
)
def test_an_interrupted_job_leaves_the_old_state_or_the_new_one(tmp_path, shop, job, prepare, publications):
    project, rows = prepare(tmp_path / "project", shop)
    command = [sys.executable, "-m", "tests.jobs.interruptions", job, project.root, tmp_path / "copies"]
    subprocess.run(command, check=True, cwd=Path(__file__).parents[2], timeout=600)
    old, new = decisions(project), decisions(Project(tmp_path / "copies" / "finished"))
    assert old != new
    interrupted = []
    for how in ("kill", "full disk"):
        *cut_short, finished = map(Project, sorted((tmp_path / "copies" / how).iterdir()))
        assert len(cut_short) >= 4 and decisions(finished) == new
        interrupted += cut_short

    tried = set()
    for copy in interrupted:
        state = decisions(copy)
        assert state in (old, new), copy.root
        assert all(file == rows for file in published(copy))
        if (left := contents(copy)) in tried:  # as after each statement of one transaction
            continue
        tried.add(left)
        outcome = run_source(copy, "teas")
        assert outcome.fault is None
        assert outcome.run.status == ("fail" if state == old and job in ("accept", "apply") else "pass")
        if state == new:  # what the job had not yet published is out now
            assert published(copy) == [rows] * publications, copy.root
