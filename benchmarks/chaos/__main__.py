"""It exits with 1 if a row was lost, doubled or changed, or a source stayed stuck."""

import argparse
import os
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from random import Random

from benchmarks.chaos.faults import FAULTS, Stage, kill_accept_repair
from benchmarks.chaos.serving import SCHEDULE, faults_under_serve
from benchmarks.chaos.world import Feed, Log, Source, Stock, Storefront
from datapro.jobs.batches import frame
from datapro.jobs.induce import induce_from_examples
from datapro.jobs.learn import learn_source
from datapro.sources.project import Project
from datapro_cli.output import BAD_DATA
from datapro_flows.environment import QUIET_CONSOLE
from datapro_flows.servers import prefect_server
from tests import postgres
from tests.processes import isolated
from tests.projects import configure


def set_up(stage: Stage, sources: list[Source]) -> None:
    project = configure(stage.folder, {source.name: source.settings for source in sources})
    for source in sources:
        source.scrape(0)
        if isinstance(source, Storefront):
            induce_from_examples(project, source.name, frame([tea.record for tea in source.shop.teas[:3]]))
        else:
            learn_source(project, source.name)
        assert not catch_up(stage, source), "it does not work even without faults"
    stage.back_up()


def catch_up(stage: Stage, source: Source) -> Counter:
    """One run without trouble must do. Only where that proposes a repair does a person accept it."""
    started = time.monotonic()
    status = stage.command("run", source.name)
    stage.usual_seconds = time.monotonic() - started
    if status == BAD_DATA and isinstance(source, Storefront):
        status = stage.command("accept", "repair", source.name)
    return source.harm(has_caught_up=True) + Counter(stuck=status > BAD_DATA or not source.is_up_to_date())


def faults_under_run(stage: Stage, sources: list[Source], count: int) -> Iterator[tuple[str, Counter]]:
    """Half of the faults are followed by a quiet run. The others pile up."""
    while count > 0:
        fault = stage.chance.choice(FAULTS)
        source = sources[-1] if fault is kill_accept_repair else stage.chance.choice(sources)
        source.scrape(0)
        has_hit = fault(stage, source)
        harm = sum((one.harm(has_caught_up=False) for one in sources), Counter())
        if stage.chance.random() < 0.5:
            harm += catch_up(stage, source)
        if stage.chance.random() < 0.15:
            stage.back_up()
        count -= has_hit
        yield fault.__name__.replace("_", " ") if has_hit else "none that hit", harm
    yield "none that hit", sum((catch_up(stage, source) for source in sources), Counter())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--faults", type=int, default=200, help="under `run` and `accept repair`")
    parser.add_argument("--serve-faults", type=int, default=12)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="work in this new folder, and stop at any harm")
    arguments = parser.parse_args()
    faults, harms = Counter(), Counter()

    def tally(kind: str, harm: Counter, more: str = "") -> None:
        faults[kind] += 1
        harms.update(harm)
        print(f"{faults.total():4} {kind}: {dict(harm) or 'no harm'}{more}", file=sys.stderr, flush=True)
        if harm and arguments.keep:
            sys.exit(1)

    with ExitStack() as cleanup:
        home = arguments.keep or Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        (folder := home / "project").mkdir(parents=True)
        settings = isolated(home) | QUIET_CONSOLE
        os.environ.clear()
        os.environ.update(settings)
        server = cleanup.enter_context(postgres.serve_postgres(postgres.find_programs()))
        stage, url = Stage(folder, server, Random(arguments.seed)), postgres.new_database(server.url)
        (folder / "log.db").touch()
        sources = [
            Feed("feed", folder, url, stage.chance),
            Log("log", folder, f"sqlite:///{folder}/log.db", stage.chance),
            Stock("stock", folder, url, stage.chance),
            storefront := Storefront("shop", folder, url, stage.chance),
        ]
        cleanup.enter_context(storefront.shop.served())
        with prefect_server(Project(home)):
            set_up(stage, sources)
            for kind, harm in faults_under_run(stage, sources, arguments.faults):
                tally(kind, harm)
        configure(folder, {"feed": sources[0].settings | {"schedule": SCHEDULE}})
        for kind, harm, seconds in faults_under_serve(stage, sources[0], arguments.serve_faults):
            tally(f"under serve: {kind}", harm, f", caught up in {seconds:.0f} s")
    del faults["none that hit"]
    print(
        "| Fault | Times |\n|---|---|", *(f"| {kind} | {count} |" for kind, count in sorted(faults.items())), sep="\n"
    )
    rows = sum(source.truth.total() for source in sources)
    print(f"\n{faults.total()} faults, {stage.commands} commands, {rows:,} rows at the end: {dict(harms) or 'no harm'}")
    sys.exit(bool(harms))


if __name__ == "__main__":
    main()
