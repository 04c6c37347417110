"""How well a recipe works on some people, and whether selection helped."""

from facesieve.research.evaluation.results import Evaluation
from facesieve.research.evaluation.run import evaluate

__all__ = ["Evaluation", "evaluate"]
