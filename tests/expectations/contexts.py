"""A user's own GX objects."""

import great_expectations as gx
import pandas as pd
from great_expectations.data_context.types.base import DataContextConfig, InMemoryStoreBackendDefaults


def memory_context():
    stores = InMemoryStoreBackendDefaults(init_temp_docs_sites=False)
    config = DataContextConfig(store_backend_defaults=stores, progress_bars={"globally": False})
    return gx.get_context(project_config=config, mode="ephemeral")


def frame_batches(context):
    return (
        context.data_sources.add_pandas("frames")
        .add_dataframe_asset("rows")
        .add_batch_definition_whole_dataframe("all")
    )


def checkpoint_of(context, suite, batches=None, **options):
    data = batches or frame_batches(context)
    definition = gx.ValidationDefinition(name="daily", data=data, suite=context.suites.add(suite))
    definitions = [context.validation_definitions.add(definition)]
    return context.checkpoints.add(gx.Checkpoint(name="daily", validation_definitions=definitions, **options))


def as_batch(rows):
    return {"dataframe": pd.DataFrame(rows)}


def validate(suite, rows, **options):
    return frame_batches(memory_context()).get_batch(as_batch(rows)).validate(suite, **options)


def is_critical(validation):
    return validation.get_max_severity_failure() == "critical"
