"""Write the table in docs/metrics.md: python -m scripts.write_metric_reference"""

from benchmarks.harness import markdown, publish
from scorewell.metrics.definition import Metric
from scorewell.metrics.quantiles import OF_LEVELS, OF_RANGES
from scorewell.metrics.registry import METRICS
from scorewell.metrics.risk_measures import AT_DEPTH


def reference():
    rows = [
        [
            f"`{m.name}`",
            m.meaning,
            m.better if isinstance(m.better, str) else f"near {m.better:g}",
            "{:g} to {:g}".format(*m.range),
            "" if m.undefined == Metric.undefined else m.undefined,
        ]
        for m in (
            *METRICS.values(),
            *AT_DEPTH.values(),
            *(make(0.9) for make in (OF_RANGES | OF_LEVELS).values()),
        )
    ]
    return markdown(["metric", "meaning", "better", "range", "undefined when"], rows)


if __name__ == "__main__":
    publish("metrics.md", "reference", reference())
