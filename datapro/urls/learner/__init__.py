"""Learning the classes of URLs from the links of hubs."""
