"""Is the model any good, and where does it fail?"""

from scorewell.evaluation.verb import evaluate

__all__ = ["evaluate"]
