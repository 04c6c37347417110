"""Splits, the trials of each, and their pooled figures."""
