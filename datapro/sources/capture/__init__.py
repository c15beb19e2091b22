"""Pages kept by a scraper that DataPro does not run: the capture folder, its writers, and web archives."""
