"""Seeded faults under the real `datapro run`, `accept repair` and `serve`: `python -m benchmarks.chaos`."""
