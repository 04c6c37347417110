"""How well a recipe works on some people, and whether selection helped."""

from facesieve.evaluation.results import Evaluation
from facesieve.evaluation.run import evaluate

__all__ = ["Evaluation", "evaluate"]
