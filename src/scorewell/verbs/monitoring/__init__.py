"""Is the model still good in production?"""

from scorewell.verbs.monitoring.references import profile
from scorewell.verbs.monitoring.verb import monitor

__all__ = ["monitor", "profile"]
