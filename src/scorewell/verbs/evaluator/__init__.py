"""Evaluate a stream of batches."""

from scorewell.verbs.evaluator.verb import Evaluator

__all__ = ["Evaluator"]
