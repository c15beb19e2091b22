import subprocess
import sys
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


@pytest.mark.parametrize("how", ["kill", "full disk"])
@pytest.mark.parametrize(
    ("job", "prepare", "publications"),
    [("learn", before_learn, 1), ("run", before_learn, 2), ("accept", before_accept, 2), ("apply", before_apply, 3)],
)
def test_an_interrupted_job_leaves_the_old_state_or_the_new_one(tmp_path, shop, job, prepare, publications, how):
    project, rows = prepare(tmp_path / "project", shop)
    command = [sys.executable, "-m", "tests.jobs.interruptions", job, how, project.root, tmp_path / "copies"]
    subprocess.run(command, check=True, cwd=Path(__file__).parents[2], timeout=600)
    *interrupted, finished = map(Project, sorted((tmp_path / "copies").iterdir()))
    old, new = decisions(project), decisions(finished)
    assert old != new
    assert len(interrupted) >= 4

    for copy in interrupted:
        state = decisions(copy)
        assert state in (old, new), copy.root
        assert all(file == rows for file in published(copy))
        outcome = run_source(copy, "teas")
        assert outcome.fault is None
        assert outcome.run.status == ("fail" if state == old and job in ("accept", "apply") else "pass")
        if state == new:  # what the job had not yet published is out now
            assert published(copy) == [rows] * publications, copy.root
