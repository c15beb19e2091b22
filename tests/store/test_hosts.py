"""A host's delay holds across processes."""

import multiprocessing
import time

from datapro.jobs.pages import open_fetcher
from datapro.sources.project import Project
from tests.projects import configure

DELAY = 0.15


def fetch_when_all_are_ready(folder, url, barrier):
    project = Project(folder)
    with open_fetcher(project, project.source("teas")) as fetcher:
        barrier.wait()
        for _ in range(4):
            fetcher.get(url)


def test_workers_take_turns_at_a_host(tmp_path, site, either_store):
    site.pages["/teas"] = "<p>Tea</p>"
    configure(tmp_path, {"teas": {"pages": site.url, "fetch": {"delay": DELAY}}}, **either_store)
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, "datapro.sources.fetching.fetcher", "psycopg"])
    barrier = context.Barrier(4)
    arguments = (tmp_path, f"{site.url}/teas", barrier)
    workers = [context.Process(target=fetch_when_all_are_ready, args=arguments) for _ in range(3)]
    for worker in workers:
        worker.start()
    barrier.wait(60)
    started = time.monotonic()
    for worker in workers:
        worker.join()
    assert [worker.exitcode for worker in workers] == [0] * 3
    assert time.monotonic() - started > 11 * DELAY
