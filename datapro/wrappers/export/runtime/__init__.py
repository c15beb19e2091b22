"""Helpers that are copied, one definition at a time, into exported code. DataPro itself never calls them."""
