"""Is the model any good, and where does it fail?"""

from scorewell.verbs.evaluation.verb import evaluate

__all__ = ["evaluate"]
