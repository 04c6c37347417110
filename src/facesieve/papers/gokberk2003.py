"""Gökberk, İrfanoğlu, Akarun and Alpaydın 2003, "Optimal Gabor kernel location selection"."""

from facesieve.research.papers.gokberk2003.experiments import reproduce

__all__ = ["reproduce"]
