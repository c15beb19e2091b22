"""datapro.yaml: its settings, and reading and editing the file."""
