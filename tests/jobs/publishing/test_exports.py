"""Which files of a glob are read."""

from datapro.jobs.learn import learn_source
from datapro.jobs.run.run import each_run, run_source
from tests.jobs.publishing.targets import Target, backed_up, codes, export
from tests.projects import configure, read_csv, stored, teas


def learned(folder, target=None, **settings):
    publish = (target or Target(folder, None)).publish
    project = configure(folder, {"teas": {"file": "in/*.csv", "mode": "incremental", "publish": publish} | settings})
    export(project, "0.csv", teas(0), age=100)
    learn_source(project, "teas")
    return project


def test_each_new_export_is_a_run_of_its_own_oldest_first(tmp_path, target):
    project = learned(tmp_path, target)
    for name, rows, age in (("b.csv", teas(60), -3), ("a.csv", teas(120, price=""), -4), ("c.csv", teas(180), -5)):
        export(project, name, rows, age=age)
    outcomes = [(one.run.origin, one.run.status) for one in each_run(project, "teas")]
    assert outcomes == [("in/b.csv", "pass"), ("in/a.csv", "fail"), ("in/c.csv", "pass")]
    run_source(project, "teas")
    assert target.codes() == codes(teas(60), teas(180))


def test_an_export_that_arrives_with_an_old_date_is_read_and_a_touched_one_is_not(tmp_path):
    project = learned(tmp_path)
    export(project, "1.csv", teas(60))
    run_source(project, "teas")
    export(project, "2.csv", teas(120))
    run_source(project, "teas")
    export(project, "late.csv", teas(180), age=86_400)
    export(project, "1.csv", teas(60), age=-5)
    assert [one.run.origin for one in each_run(project, "teas")] == ["in/late.csv"]
    assert Target(tmp_path, None).codes() == codes(teas(60, 180))


def test_an_unreadable_export_holds_up_no_other_and_is_read_once_it_is_whole(tmp_path):
    project = learned(tmp_path)
    (tmp_path / "in/1.csv").touch()
    export(project, "2.csv", teas(120), age=-2)
    assert "it is empty" in run_source(project, "teas").fault
    assert [incident.closed_at for incident in stored(project).incidents] == [None]

    export(project, "1.csv", teas(60), age=-3)
    assert run_source(project, "teas").fault is None
    assert Target(tmp_path, None).codes() == codes(teas(120), teas(60))
    assert stored(project).incidents[0].closed_at


def test_exports_that_a_restored_store_reads_again_add_nothing(tmp_path, target):
    project = learned(tmp_path, target)
    for number in range(1, 5):
        if number == 2:
            restore = backed_up(project)
        if number == 4:
            restore()
        export(project, f"{number}.csv", teas(60 * number), age=-number)
        assert run_source(project, "teas").fault is None
    assert target.codes() == codes(teas(60, 240))


def test_a_snapshot_that_is_dated_ahead_does_not_hide_later_ones(tmp_path):
    project = learned(tmp_path, mode="snapshot", publish={"file": "good.csv"})
    for name, rows, age in (("1.csv", teas(60), -86_400), ("2.csv", teas(120), 0)):
        export(project, name, rows, age=age)
        for _ in range(2):
            run_source(project, "teas")
            assert read_csv(tmp_path / "good.csv") == rows
