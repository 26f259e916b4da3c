"""The `tune` verb and its search."""
