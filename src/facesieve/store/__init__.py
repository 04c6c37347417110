"""Model files, and the conversion of older ones."""
