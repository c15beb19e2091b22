"""DataPro's checks as Great Expectations. Importing this package registers them with GX."""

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
    "OfflineView",
    "build_suite",
    "offline_site",
    "verdict_of",
]
