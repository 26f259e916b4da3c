"""Mergeable reductions of rows. Every metric is a formula over one of them.

Leading axes carry the group, the unit of resampling or the replicate. `pooled(axis)` merges along
one of them, and `merge` joins summaries of different rows.
"""
