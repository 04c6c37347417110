"""Choi, Choi, Jeong and Kwak 2012, "Pixel selection based on discriminant features"."""

from facesieve.research.papers.choi2012.experiments import reproduce
from facesieve.research.papers.choi2012.tabular import reproduce_on_tables

__all__ = ["reproduce", "reproduce_on_tables"]
