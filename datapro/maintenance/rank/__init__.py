"""Rank the clusters, and say how sure the first is."""
