"""Choi, Choi, Jeong and Kwak 2012, "Pixel selection based on discriminant features"."""

from facesieve.papers.choi2012.experiments import reproduce

__all__ = ["reproduce"]
