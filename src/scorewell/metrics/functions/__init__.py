"""scikit-learn's metric functions, as thin layers over the summaries and formulas."""
