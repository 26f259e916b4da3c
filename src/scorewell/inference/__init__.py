"""How far a metric could be from its value on new data. `docs/methods.md` has the reasoning."""
