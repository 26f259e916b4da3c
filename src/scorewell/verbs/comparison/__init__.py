"""Is B really better than A?"""

from scorewell.verbs.comparison.verb import compare

__all__ = ["compare"]
