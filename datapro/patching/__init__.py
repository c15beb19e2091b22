"""Mending a scraper's own selectors: from its traces before and after a redesign to a diff."""
