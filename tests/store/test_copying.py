import json

from sqlalchemy import select

from datapro.jobs.repair.apply import apply_proposal
from datapro.jobs.repair.find import maintain
from datapro.jobs.run.run import run_source
from datapro.sources.project import Project
from datapro.store import schema
from datapro.store.database import Store
from datapro_cli.demo.shop import second_design
from tests.projects import datapro, external, managed, published


def everything(store):
    with store.reading() as db:
        return {
            name: db.execute(select(table).order_by(*table.primary_key)).all()
            for name, table in schema.metadata.tables.items()
        }


def test_a_project_goes_on_from_the_copy_of_its_store(tmp_path, shop, postgres_url):
    project = managed(tmp_path, shop)
    run_source(project, "teas")
    shop.design = second_design
    maintain(project, "teas", run_source(project, "teas").run.id)
    before = everything(project.store)

    result = datapro("store", "copy", postgres_url, "--project", tmp_path)
    assert (result.exit_code, result.output.splitlines()[0]) == (0, "Copied 1 source with 3 runs.")
    assert everything(Store(postgres_url)) == everything(project.store) == before

    config = tmp_path / "datapro.yaml"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"store": postgres_url}))
    apply_proposal(moved := Project(tmp_path), "teas")
    assert run_source(moved, "teas").run.id == 5
    assert published(moved) == [[tea.record for tea in shop.teas]] * 3


def test_a_store_is_not_copied_over_another_or_while_it_is_served(tmp_path, postgres_url):
    other = external(tmp_path / "other", config={"store": postgres_url})
    project, before = external(tmp_path / "own"), everything(other.store)
    result = datapro("store", "copy", postgres_url, "--project", project.root)
    assert (result.exit_code, everything(other.store)) == (2, before)
    assert "holds a store already" in result.output
    with project.serving():
        assert "`datapro serve` is running" in datapro("store", "copy", postgres_url, "--project", project.root).output
