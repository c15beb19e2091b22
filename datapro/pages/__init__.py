"""HTML and JSON as addressable values."""
