"""Recording a scraper's selector calls from inside its process.

It runs in the scraper's own Python, which may be older and lack DataPro. So it uses only the standard library of
Python 3.9, and imports its own modules by relative names.
"""
