"""A trained model as plain arrays: everything that recognition needs, and its file."""
