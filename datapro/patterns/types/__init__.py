"""Dates, numbers, money, URLs and codes. Exported wrappers copy from here, so it uses the standard library alone."""
