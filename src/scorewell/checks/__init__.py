"""From numbers to conclusions: the findings, the verdict, thresholds and gates."""
