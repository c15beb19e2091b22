"""A URL model's features, as tables and pictures."""
