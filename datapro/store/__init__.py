"""Runs, baselines, wrapper versions, page snapshots and incidents."""
