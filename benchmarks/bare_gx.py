"""The peer of fleet_cost: for each CSV file in a folder, a stock GX checkpoint that updates Data Docs."""

import sys
from pathlib import Path

import great_expectations as gx
import pandas as pd
from great_expectations.data_context.types.base import DataContextConfig, InMemoryStoreBackendDefaults


def context_on(folder: Path):
    """A context for each run on shared folders, which is cheaper than a file context that holds every source."""

    def stored_in(name: str) -> dict:
        return {"class_name": "TupleFilesystemStoreBackend", "base_directory": str(folder / name)}

    defaults = InMemoryStoreBackendDefaults(init_temp_docs_sites=False)
    config = DataContextConfig(store_backend_defaults=defaults, progress_bars={"globally": False})
    config.stores[config.validation_results_store_name]["store_backend"] = stored_in("results")
    config.stores[config.expectations_store_name]["store_backend"] = stored_in("suites")
    index = {"class_name": "DefaultSiteIndexBuilder"}
    site = {"class_name": "SiteBuilder", "store_backend": stored_in("site"), "site_index_builder": index}
    config.data_docs_sites = {"site": site}
    return gx.get_context(project_config=config, mode="ephemeral")


def check(path: Path, folder: Path) -> None:
    rows, name, context = pd.read_csv(path, dtype=str), path.stem, context_on(folder)
    expectations = [gx.expectations.ExpectTableRowCountToBeBetween(min_value=1)]
    for column in rows:
        expectations += [
            gx.expectations.ExpectColumnValuesToNotBeNull(column=column),
            gx.expectations.ExpectColumnValuesToMatchRegex(column=column, regex=r"\w"),
        ]
    suite = context.suites.add(gx.ExpectationSuite(name=name, expectations=expectations))
    batch = context.data_sources.add_pandas(name).add_dataframe_asset(name).add_batch_definition_whole_dataframe("run")
    definition = context.validation_definitions.add(gx.ValidationDefinition(name=name, data=batch, suite=suite))
    actions = [gx.checkpoint.UpdateDataDocsAction(name="docs")]
    checkpoint = context.checkpoints.add(gx.Checkpoint(name=name, validation_definitions=[definition], actions=actions))
    assert checkpoint.run(batch_parameters={"dataframe": rows}).success


if __name__ == "__main__":
    exports = Path(sys.argv[1]).resolve()
    for export in sorted(exports.glob("*.csv")):
        check(export, exports.with_name("gx"))
