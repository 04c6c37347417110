"""Choosing columns, or groups of columns, as scikit-learn selectors."""
