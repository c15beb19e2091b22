"""A project's Data Docs: the fleet, and each source's runs, repairs, baseline, wrappers and URL classes."""
