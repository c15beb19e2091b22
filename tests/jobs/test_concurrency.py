import multiprocessing
from concurrent.futures import ThreadPoolExecutor

from datapro.jobs.learn import learn_source
from datapro.jobs.repair.find import maintain
from datapro.jobs.run.run import run_source
from datapro.sources.project import Project
from datapro_cli.demo.shop import second_design
from tests.projects import configure, managed, read_csv, stored, teas, write_csv

RUNS, SOURCES = 20, 10


def run_when_all_are_ready(folder, name, barrier):
    barrier.wait(timeout=300)
    assert run_source(Project(folder), name).fault is None


def test_twenty_processes_lose_nothing_and_keep_their_data_apart(tmp_path, either_store):
    rows = {f"shop{number}": teas(100 * number, 50 + number) for number in range(SOURCES)}
    sources = {name: {"file": f"{name}.csv", "publish": {"file": f"out/{name}/{{run}}.csv"}} for name in rows}
    project = configure(tmp_path, sources, **either_store)
    for name in rows:
        write_csv(tmp_path / f"{name}.csv", rows[name])
        learn_source(project, name)
    write_csv(tmp_path / "shop0.csv", teas(0, 50, price="Sold out"))

    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, "datapro.jobs.run.publishing.to_table", "psycopg"])
    barrier = context.Barrier(RUNS)
    names = [*rows] * (RUNS // SOURCES)
    processes = [context.Process(target=run_when_all_are_ready, args=(tmp_path, name, barrier)) for name in names]
    for process in processes:
        process.start()
    for process in processes:
        process.join()

    assert [process.exitcode for process in processes] == [0] * RUNS
    for name in rows:
        held, is_bad = stored(project, name), name == "shop0"
        ran = [(run.status, run.rows) for run in held.runs if run.kind == "run"]
        assert ran == [("fail" if is_bad else "pass", len(rows[name]))] * 2
        assert len(held.incidents) == is_bad
        assert [read_csv(path) for path in tmp_path.glob(f"out/{name}/*.csv")] == ([] if is_bad else [rows[name]] * 2)


def test_one_failure_announced_many_times_at_once_makes_one_repair(tmp_path, shop, either_store):
    project = managed(tmp_path, shop, config=either_store, repair={"cooldown": "0s"})
    shop.design = second_design
    failed = run_source(project, "teas").run
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(lambda _: maintain(Project(tmp_path), "teas", failed.id), range(12)))
    maintain(project, "teas", failed.id)
    assert [repair.state for repair in stored(project).repairs] == ["proposed"]
