"""Extraction rules: run, induce, export."""
