"""Patches for a source's own scraper: making one, announcing it, and trying it."""
