"""Draws results, and computes nothing."""

from scorewell.report.terminal import as_text

__all__ = ["as_text"]
