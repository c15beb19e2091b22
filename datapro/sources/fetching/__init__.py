"""Polite, bounded fetching. `options` and `replies` are light; `fetcher` imports requests."""
