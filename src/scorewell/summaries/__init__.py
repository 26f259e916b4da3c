"""Mergeable reductions of rows. Every metric is a formula over one of them.

Rows are put in order of group and then of unit, so a summary has the leading axes (group, unit).
Summing over the units gives a metric, and leaving out each unit in turn gives its interval.
"""
