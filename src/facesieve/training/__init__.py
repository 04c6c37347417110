"""Recipes: crops in, a `Model` out."""
