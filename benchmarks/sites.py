"""Which corpus sites are kept aside while tuning."""

import hashlib


def held_out(site: str) -> bool:
    """True for a fixed third of all sites, chosen by name alone."""
    return hashlib.sha256(site.encode()).digest()[0] % 3 == 0
