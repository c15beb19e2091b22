"""A run as hashed columns."""
