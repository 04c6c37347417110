"""The discriminant subspaces that Choi 2012 compares, as scikit-learn transformers."""

from facesieve.subspace.dcv import DCV
from facesieve.subspace.ere import ERE
from facesieve.subspace.fisherface import Fisherface

__all__ = ["DCV", "ERE", "Fisherface"]
