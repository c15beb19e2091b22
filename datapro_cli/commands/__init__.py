"""One module for each command. They import the engine when they run, so that help and completion are quick."""
