"""Is the model still good in production?"""

from scorewell.verbs.monitoring.verb import monitor

__all__ = ["monitor"]
