"""The jobs of a source that finds its pages by their URL classes."""
