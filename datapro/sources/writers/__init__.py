"""Tables written to a file or a database, whole or not at all."""
