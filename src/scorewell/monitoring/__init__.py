"""Is the model still good in production?"""

from scorewell.monitoring.verb import monitor

__all__ = ["monitor"]
