"""Where data and pages come from: datapro.yaml, files, the network and users' own scrapers."""
