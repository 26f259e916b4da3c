"""Reads an input, settles its schema, and builds its summaries.

Every reduction is built from a batch of rows. An input in memory is a single batch. A large one is
swept a batch at a time, here or on a Dask cluster, and the batches' parts are merged.
"""
