"""Is B really better than A?"""

from scorewell.comparison.verb import compare

__all__ = ["compare"]
