"""Validate and encode what the caller passes, once."""
