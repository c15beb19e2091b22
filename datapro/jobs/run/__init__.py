"""One run: collect, judge, record, publish."""
