"""Finding a repair for a source, and deciding on it."""
