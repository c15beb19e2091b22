"""Finding the data again after a redesign: diagnose, scan, cluster, rank, align, prove."""
