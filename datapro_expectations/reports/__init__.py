"""A project's Data Docs: the fleet, and each source's runs, repairs, baseline and URL classes."""

from datapro_expectations.reports.site import (
    build_reports,
    write_fleet_page,
    write_repair_page,
    write_run_page,
    write_url_page,
)

__all__ = ["build_reports", "write_fleet_page", "write_repair_page", "write_run_page", "write_url_page"]
