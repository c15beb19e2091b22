"""Scan new pages for a field, and cluster what is found by the rule that extracts it."""
