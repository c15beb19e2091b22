"""Scrapers as people write them, taken through a redesign and `datapro export patch`."""
