"""Profiles of good output, the checks of a new run against them, and verdicts."""
