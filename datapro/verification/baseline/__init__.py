"""What is learned from good runs, and stored."""
