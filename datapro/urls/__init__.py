"""URL tokens, features and prototypes. Nothing here touches the network."""
