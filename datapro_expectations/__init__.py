"""DataPro's checks as Great Expectations. Importing this package registers them with GX."""

from datapro_expectations.expectations import (
    ExpectColumnValuesToMatchPrototype,
    ExpectTableRowsPerPageToMatchBaseline,
    ExpectTableToMatchProfile,
)
from datapro_expectations.results import verdict_of
from datapro_expectations.suites import build_suite

__all__ = [
    "ExpectColumnValuesToMatchPrototype",
    "ExpectTableRowsPerPageToMatchBaseline",
    "ExpectTableToMatchProfile",
    "build_suite",
    "verdict_of",
]
