"""Input and output: datapro.yaml, files, databases, the network and users' own scrapers."""
