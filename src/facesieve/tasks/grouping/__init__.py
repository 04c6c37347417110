"""Sorting unlabelled photos by person."""
