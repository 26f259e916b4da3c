"""Columns of the caller's input: their containers, their labels, and the rows that they make."""
