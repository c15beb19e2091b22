"""DataPro's checks as Great Expectations. Importing this package registers them with GX."""

# GX's own store. A context whose settings take it from here imports this package before it loads any suite.
from great_expectations.data_context.store.expectations_store import ExpectationsStore

from datapro_expectations.expectations import (
    ExpectColumnValuesToMatchPrototype,
    ExpectTableRowsPerPageToMatchBaseline,
    ExpectTableToMatchProfile,
)
from datapro_expectations.reports.view import OfflineView, offline_site
from datapro_expectations.results import verdict_of
from datapro_expectations.suites import build_suite

__all__ = [
    "ExpectColumnValuesToMatchPrototype",
    "ExpectTableRowsPerPageToMatchBaseline",
    "ExpectTableToMatchProfile",
    "ExpectationsStore",
    "OfflineView",
    "build_suite",
    "offline_site",
    "verdict_of",
]
