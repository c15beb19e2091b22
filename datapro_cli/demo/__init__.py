"""`datapro demo`: a small shop on loopback, and the story of its redesign."""
