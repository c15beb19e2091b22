"""Gathering a site's hubs."""
