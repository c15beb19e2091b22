"""Getting one run into its file or its table."""
