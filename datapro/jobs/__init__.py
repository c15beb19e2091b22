"""What happens to a source. The commands and the flows call these."""
