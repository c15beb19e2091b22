"""Every command that a page offers, in each state of a source. The pages are then read again in a browser."""

import json
import re
import shlex
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from datapro.jobs.repair.apply import apply_proposal, roll_back_wrapper
from datapro.jobs.repair.find import maintain, repair_source
from datapro.jobs.reports.site import Reports
from datapro.jobs.reports.wording import label
from datapro.jobs.run.run import check_batch, run_source
from datapro.sources.project import Project
from datapro_cli.demo.shop import second_design
from tests.browser import page_reader
from tests.expectations.reports.pages import assert_tidy, reachable, texts
from tests.projects import Clock, configure, datapro, external, managed, published, stored, teas, write_csv


@pytest.fixture(scope="module")
def read():
    with page_reader() as reader:
        yield reader


def unlearned(folder, shop):
    return configure(folder, {"teas": {}})


def overdue(folder, shop):
    external(folder, schedule="every 1d", now=Clock(datetime.now(UTC) - timedelta(days=9)))
    return Project(folder)


def unreachable(folder, shop):
    project = external(folder)
    (folder / "teas.csv").rename(folder / "away.csv")
    assert datapro("check", "teas", "--project", folder).exit_code == 2
    (folder / "away.csv").rename(folder / "teas.csv")
    return project


def inconclusive(folder, shop):
    project = external(folder)
    write_csv(folder / "teas.csv", teas(100, 3))
    check_batch(project, "teas", None)
    return project


def failing(folder, shop):
    project = managed(folder, shop)
    shop.design = second_design
    run_source(project, "teas")
    return project


def proposed(folder, shop):
    maintain(project := failing(folder, shop), "teas")
    return project


def applied(folder, shop):
    apply_proposal(project := proposed(folder, shop), "teas")
    return project


def rolled_back(folder, shop):
    roll_back_wrapper(project := applied(folder, shop), "teas")
    return project


def own_scraper_failing(folder, shop):
    project = external(folder)
    write_csv(folder / "teas.csv", teas(price="Ask us"))
    check_batch(project, "teas", None)
    (folder / "pages").mkdir()
    (folder / "pages" / "1.html").write_text(second_design(shop.teas), encoding="utf-8")
    return project


def own_scraper_repaired(folder, shop):
    repair_source(project := own_scraper_failing(folder, shop), "teas", ["pages"])
    apply_proposal(project, "teas")
    return project


# For each state, the state after each command that its pages offer.
STATES = {
    unlearned: ("not learned", {"learn": "not run"}),
    overdue: ("overdue", {"run": "ok"}),
    unreachable: ("cannot check", {"check": "ok"}),
    inconclusive: ("inconclusive", {"accept baseline": "ok", "check": "inconclusive"}),
    failing: ("failing", {"repair": "failing", "accept baseline": "ok", "run": "failing", "export wrapper": "failing"}),
    proposed: (
        "failing",
        dict.fromkeys(("repair", "run", "export wrapper"), "failing")
        | {"accept repair": "ok", "accept baseline": "ok"},
    ),
    applied: ("ok", {"rollback wrapper": "failing", "export wrapper": "ok"}),
    rolled_back: ("failing", {"run": "failing", "export wrapper": "failing"}),
    own_scraper_failing: ("failing", {"repair": "failing", "accept baseline": "ok", "check": "failing"}),
    own_scraper_repaired: (
        "failing",
        dict.fromkeys(("export wrapper", "rollback wrapper", "check"), "failing") | {"accept baseline": "ok"},
    ),
}
FILLED_IN = {"FILES": "good.csv", "PAGES": "pages"}


def agreed_state(read, folder):
    """The state that the pages and `status --json` agree on."""
    project = Project(folder)
    docs, index = project.docs_folder, (project.docs_folder / "index.json").read_bytes()
    (status,) = json.loads(datapro("status", "--json", "--project", folder).stdout)["sources"]
    assert (docs / "index.json").read_bytes() == index  # `status` found nothing to put right
    assert_tidy(docs)
    said = [label(status["state"]), status["headline"].replace("`", "")]
    assert read(docs / "index.html", "#source-teas > span > .pill, #source-teas > div > p:first-child") == said
    assert read(docs / "sources/teas.html", ".hero .pill, .hero h1 + p") == said
    for repair in stored(project).repairs:
        assert texts(docs / f"repairs/teas/{repair.id}.html", ".hero .pill") == [label(repair.state)]
    out = {page.stem for page in docs.glob("validations/teas/*.html") if "OutputPublished" in texts(page, ".facts div")}
    accepted = {str(run.id) for run in stored(project).runs if run.kind == "learn" and run.output == "published"}
    assert out | accepted == {path.stem for path in folder.glob("out/*.csv")}
    return status["state"]


@pytest.mark.parametrize("reach", STATES, ids=lambda reach: reach.__name__)
def test_every_command_of_every_page(tmp_path, shop, prefect, read, monkeypatch, reach):
    project, (state, after) = reach(tmp_path / "start", shop), STATES[reach]
    write_csv(project.root / "good.csv", teas())
    index = Reports(project).build()
    assert agreed_state(read, project.root) == state
    offered = {command for page in reachable(index) for command in read(page, ".command > code")}
    # Picks differ only in their candidate, so one stands for all.
    commands = {re.sub(r"--pick .*", "--pick", command): command for command in sorted(offered)}.values()
    kinds = {command: command.removeprefix("datapro ").partition(" teas")[0] for command in commands}
    assert set(kinds.values()) == set(after)
    for number, command in enumerate(commands):
        monkeypatch.chdir(folder := shutil.copytree(project.root, tmp_path / str(number)))
        done = datapro(*(FILLED_IN.get(word, word) for word in shlex.split(command)[1:]))
        assert done.exit_code == (kinds[command] in ("run", "check") and state == "failing"), (command, done.output)
        assert agreed_state(read, folder) == after[kinds[command]], command
        if kinds[command] == "accept repair":
            assert published(Project(folder)) == [[tea.record for tea in shop.teas]]
