"""Settle once what an input means: which column is which, the task, the classes and the groups."""
