"""The algorithms, one family to a file."""
