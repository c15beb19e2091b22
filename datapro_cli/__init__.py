"""The `datapro` command: it parses, calls and prints."""
