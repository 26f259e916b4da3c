"""From numbers to conclusions: the findings and the verdict."""
