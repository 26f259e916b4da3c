"""Rows that arrive a batch at a time, and can be read only once."""
