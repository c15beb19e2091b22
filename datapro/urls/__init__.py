"""URL tokens, features and prototypes, and the crawler that gathers the links to learn them from."""
